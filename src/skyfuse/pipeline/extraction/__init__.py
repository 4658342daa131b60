"""Describes every recording once, and stores the features for the later stages."""
