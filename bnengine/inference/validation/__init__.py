"""Cross-validation: how well a learned network predicts rows that it has not seen."""
