"""Scores altered recordings: bad conditions, hard scenes, small and faint drones."""
