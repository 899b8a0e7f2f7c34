"""Drawing data from a network."""
