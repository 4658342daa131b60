"""Makes and measures a model. Only this package needs the `train` extra."""
