"""The number by which a family names its kernel. Importing this does not load numba."""

NO_KERNEL = -1
SOFTMAX, POISSON, NEGATIVE_BINOMIAL, CUMULATIVE_LOGIT, COX, CONDITIONAL_LOGIT = range(6)
