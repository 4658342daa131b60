"""From features to the inputs of the encoders."""
