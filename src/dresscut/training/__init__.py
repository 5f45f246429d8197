"""Rebuilding the models from labelled photos."""
