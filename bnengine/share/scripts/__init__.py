"""Python and R scripts that repeat a run."""
