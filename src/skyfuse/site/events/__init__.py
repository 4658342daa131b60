"""The one path from the engine's events to the store, the receivers and the terminal."""
