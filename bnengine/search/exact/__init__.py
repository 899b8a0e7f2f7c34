"""Proving that a network is the best."""
