"""Simulated sounds: propellers and rotors, and everyday things that could be taken for them."""
