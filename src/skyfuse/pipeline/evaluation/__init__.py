"""Figures, tables and plots that describe a trained model."""
