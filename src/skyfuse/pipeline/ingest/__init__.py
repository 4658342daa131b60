"""From folders of recordings to one checked manifest with scenes and folds."""
