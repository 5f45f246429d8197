"""Fitting what suggestions and corrections have learned. Needs no torch.

python -m dresscut.training.suggestions.metric STREET FLATLAY
python -m dresscut.training.suggestions.clicks STREET
"""
