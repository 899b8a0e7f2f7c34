"""The parts of a total effect: what to adjust for, the estimate, and what stands beside it."""
