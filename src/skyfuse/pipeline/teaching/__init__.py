"""Measures what teaching gains and loses."""
