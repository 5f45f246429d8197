"""From log-odds to chances, without SciPy, whose import takes longer than cutting a photo."""

from typing import Any

import numpy as np


def logistic(log_odds: Any) -> Any:
    """The chance that has these log-odds, in their shape and dtype. It cannot overflow."""
    return 0.5 + 0.5 * np.tanh(log_odds / 2)
