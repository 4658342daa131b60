"""Simulated pictures: solid models of targets and of what is taken for them, in drawn scenery."""
