"""A file for each choice of `train.encoders.audio`."""
