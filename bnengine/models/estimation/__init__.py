"""One node fitted for its own sake: coefficients, their uncertainty, and predictions."""
