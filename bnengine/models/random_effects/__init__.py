"""The additive model with a random intercept for each cluster."""
