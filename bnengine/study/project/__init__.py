"""The project file: a whole study as plain data."""
