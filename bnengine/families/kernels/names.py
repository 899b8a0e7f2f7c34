"""The number by which a family names its kernel. Importing this does not load numba."""

NO_KERNEL = -1
SOFTMAX, POISSON, NEGATIVE_BINOMIAL, CUMULATIVE_LOGIT = range(4)
COX, CONDITIONAL_LOGIT, ONE_CASE_LOGIT = range(4, 7)
