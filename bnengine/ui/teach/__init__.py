"""The three parts of the Teach page."""
