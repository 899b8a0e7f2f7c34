"""Per-visitor state, background jobs and widgets of the Streamlit app."""
