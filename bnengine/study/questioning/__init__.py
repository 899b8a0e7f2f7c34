"""Putting a run to the test: a second method, its independences, and its predictions."""
