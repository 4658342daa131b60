"""Teaches a model the examples of one site. It needs nothing of the train extra."""
