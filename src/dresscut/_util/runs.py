"""The runs of equal values in a map."""

import numpy as np

_AT_ONCE = 2**18  # values; so few stay in the processor's cache


def run_starts(flat: np.ndarray) -> np.ndarray:
    """The index at which each run of a flat array starts."""
    starts = [np.zeros(1, np.intp)]
    for first in range(0, flat.size, _AT_ONCE):
        some = flat[first : first + _AT_ONCE + 1]
        starts.append(np.flatnonzero(some[1:] != some[:-1]) + (first + 1))
    return np.concatenate(starts)
