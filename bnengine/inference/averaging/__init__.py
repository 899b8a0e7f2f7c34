"""Posterior probabilities of arcs: sums and samples over all networks."""
