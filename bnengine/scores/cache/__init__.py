"""Local scores for the searches, with nothing fitted twice."""
