"""Networks, constraints and graph algorithms. Knows no data."""
