"""What a table gives away about the design of its study. Each module looks for one design."""
