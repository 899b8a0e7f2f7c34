"""The analysis in words and tables, for a reader."""
