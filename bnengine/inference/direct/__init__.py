"""Direct effects: what is compared with what, and the curves."""
