"""One node given its parents: the compiled fits."""
