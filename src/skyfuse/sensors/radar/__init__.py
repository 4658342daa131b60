"""The radar."""
