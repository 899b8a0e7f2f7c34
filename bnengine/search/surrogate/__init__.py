"""A quick first answer, from linear regressions on one matrix of correlations.

It only proposes networks and candidate parents. Every score in a result comes from the real models.
"""
