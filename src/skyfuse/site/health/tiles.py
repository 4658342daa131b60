"""A picture is checked in tiles, so that a caption can be told from the scene."""

import numpy as np

ROWS, COLUMNS = 12, 16
MARGINS = np.zeros((ROWS, COLUMNS), bool)
"""Where cameras write their name and the time."""
MARGINS[:2] = MARGINS[-2:] = True
CAPTION_TILES = 24
"""Captions take no more."""
