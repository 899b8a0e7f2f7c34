"""How the rows were gathered: checks and encodings of the columns that are not nodes."""
