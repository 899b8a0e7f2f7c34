"""Criteria over local models, their registry, and the score cache."""
