"""Everything that leaves the program: drawings, reports, exchange and project files."""
