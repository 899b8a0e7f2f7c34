"""What a fitted network predicts: for evidence and interventions, and for new rows."""
