"""From logits to probabilities, without SciPy, whose import takes longer than cutting a photo."""

from typing import Any

import numpy as np


def sigmoid(logits: Any) -> Any:
    """The probability that has these logits, in their shape and dtype. It cannot overflow."""
    return 0.5 + 0.5 * np.tanh(logits / 2)
