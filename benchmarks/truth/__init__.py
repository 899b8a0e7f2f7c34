"""How near the answers come to a known truth."""
