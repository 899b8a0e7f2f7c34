"""The scores on offer. Every module here lists its own in `SCORES`, and needs no other mention."""
