"""The radar encoder, and what it learns from."""
