"""Tells whether each source works: whether it delivers, and whether it senses anything."""
