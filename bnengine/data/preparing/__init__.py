"""From a table and its settings to the columns and rows that the models get."""
