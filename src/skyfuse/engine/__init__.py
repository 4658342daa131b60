"""Runs a model file over streams. Prediction and every figure of the pipeline come from here."""
