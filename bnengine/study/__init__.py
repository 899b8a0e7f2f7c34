"""One user's work: the analysis, its runs, and the file that keeps them."""
