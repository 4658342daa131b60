"""Gets the public recordings."""
