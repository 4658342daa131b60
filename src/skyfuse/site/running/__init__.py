"""Runs a site: its skies, their models, and what the review page is told."""
