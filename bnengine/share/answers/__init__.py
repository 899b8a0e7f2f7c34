"""A total effect for its reader: the same words, tables and plots in the app and in every file."""
