"""The page on which events are reviewed, masks are drawn and a model is taught."""
