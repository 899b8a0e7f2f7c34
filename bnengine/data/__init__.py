"""Reading files, suggesting families, and the validated Dataset."""
