"""Checking what a network's file holds beside its weights. A fault raises a LookupError, TypeError or ValueError."""

import base64
import hashlib
import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from dresscut._util.archives import numbers
from dresscut.names import GARMENTS

CHECKSUM_KEY = "dresscut.checksum"

_REACH = 1e6  # far past any weight


def checksum(metadata: Mapping[str, str]) -> str:
    """A hash of our entries in a file's metadata."""
    ours = {key: text for key, text in metadata.items() if key.startswith("dresscut") and key != CHECKSUM_KEY}
    return hashlib.sha256(json.dumps(ours, sort_keys=True).encode()).hexdigest()


def check(metadata: Mapping[str, str], settings: dict[str, Any]) -> None:
    """Format 1 has no checksum, so the settings are also checked one by one."""
    if CHECKSUM_KEY in metadata and metadata[CHECKSUM_KEY] != checksum(metadata):
        raise ValueError("its settings or heads are not as they were written")
    arrays = {
        "weights": np.array([settings["weights"][name] for name in GARMENTS]),
        "dress": np.array(settings["dress"]),
    }
    numbers(arrays, "weights", (len(GARMENTS), 4), -_REACH, _REACH)
    numbers(arrays, "dress", (), 0, 1)
    if not str.isprintable(settings["identity"]):
        raise ValueError("its identity is no name")
    for text in dict.values(settings["usual"]):
        base64.b64decode(text, validate=True)
