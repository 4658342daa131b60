"""Watching a site: live sources, lasting events and alerts."""
