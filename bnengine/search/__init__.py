"""Exact and heuristic searches, which see only local scores and constraints."""
