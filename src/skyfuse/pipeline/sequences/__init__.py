"""Stored tokens, and long scenes composed of them, to train and to score the Transformer."""
