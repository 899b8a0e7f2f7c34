"""The parts of the Variables page."""
