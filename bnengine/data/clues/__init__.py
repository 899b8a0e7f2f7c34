"""What the values and the name of a column give away about it. Each module has one rule."""
