"""Each family's log-likelihood and derivatives, compiled."""
