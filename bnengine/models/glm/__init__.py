"""The additive model: a generalised linear regression of a node on its parents."""
