"""How long the app and the steps around a search take."""
