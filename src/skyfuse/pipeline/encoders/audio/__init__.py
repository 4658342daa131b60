"""The audio encoder, and what it learns from."""
