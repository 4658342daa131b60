"""The thermal and the colour camera, which share one detector and one encoder."""
