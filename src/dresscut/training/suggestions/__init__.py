"""Fitting the catalogue's metric. Needs no torch."""
