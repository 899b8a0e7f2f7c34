"""Networks and constraints in the formats of other programs."""
