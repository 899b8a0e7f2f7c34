"""One user's several studies: which is open, which a file belongs to, and where they are kept."""
