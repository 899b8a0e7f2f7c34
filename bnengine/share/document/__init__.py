"""The sections of the report and of the Word document, each described once."""
