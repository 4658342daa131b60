"""The thermal and the colour camera, which share one finder and one encoder."""
