"""What the user is shown about the data before a run."""
