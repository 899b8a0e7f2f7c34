"""The additive model as the scores see it: every node on its own rows, in its best forms."""
