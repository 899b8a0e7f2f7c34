"""The kinds of plot. Each knows how it looks, and nothing of what it shows."""
