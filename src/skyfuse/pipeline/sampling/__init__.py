"""Which recordings are repeated, grouped into events, and kept for testing."""
