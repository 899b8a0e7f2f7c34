"""Missing values: imputing them, and what that costs in evidence."""
