"""From tables of answers to figures."""
