"""How long searches, scores and their repetitions take."""
