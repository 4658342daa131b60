"""Whole windows of video, with targets that move."""
