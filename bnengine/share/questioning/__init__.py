"""A second method, tests of a network, predictions and what-if questions, as they are shared."""
