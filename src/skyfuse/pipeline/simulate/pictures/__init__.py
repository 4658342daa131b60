"""Simulated pictures: solid models of flyers and of what is taken for them, in drawn scenery."""
