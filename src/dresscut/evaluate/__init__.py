"""Measure any method on labelled photos."""

from dresscut.evaluate.report import Figure, Report, evaluate

__all__ = ["Figure", "Report", "evaluate"]
