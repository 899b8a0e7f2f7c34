"""How far each arc can be trusted."""
