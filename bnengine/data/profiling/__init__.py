"""What each column holds, before it is given a family."""
