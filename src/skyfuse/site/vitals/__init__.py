"""Notices a sensor that delivers, but senses nothing."""
