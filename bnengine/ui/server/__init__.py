"""The server behind the pages: who is visiting, and the jobs that they wait for."""
