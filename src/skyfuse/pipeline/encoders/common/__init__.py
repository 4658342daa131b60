"""How any encoder is trained."""
