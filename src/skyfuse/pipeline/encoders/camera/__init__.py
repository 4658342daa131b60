"""The camera encoder, and what it learns from."""
