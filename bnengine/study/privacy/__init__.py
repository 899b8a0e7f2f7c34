"""What must not leave the program, and the one step that takes it out of all that does."""
