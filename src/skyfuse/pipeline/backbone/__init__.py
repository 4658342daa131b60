"""The network that describes a track's pictures, and its pretraining."""
