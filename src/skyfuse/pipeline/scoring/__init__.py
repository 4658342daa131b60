"""Runs trained models on what they never saw."""
