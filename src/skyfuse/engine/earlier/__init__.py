"""Adapts model files of formats 1 to 3 to the engine. Nothing else knows of them."""
