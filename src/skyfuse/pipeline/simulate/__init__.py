"""Simulated recordings, examples and conditions."""
