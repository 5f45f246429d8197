"""Strategies that spoil a good file, and the checks that a reader copes."""

import copy
import os
import subprocess
import sys
from contextlib import contextmanager

import pytest
from hypothesis import strategies as st

from dresscut import DresscutError

ODD_VALUES = [None, True, -1, 0, 1.5, 2**40, 10**400, float("nan"), float("inf"), "", "x\ny", "\ud800", [], [[]], {}]


def _places(value):
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield value, key
        yield from _places(inner)


def spoiled_documents(document):
    """Every copy of some JSON data in which one value is odd or gone."""
    for index in range(len([*_places(document)])):
        for odd in [*ODD_VALUES, ...]:
            spoiled = copy.deepcopy(document)
            holder, key = [*_places(spoiled)][index]
            holder[key] = odd
            if odd is ...:
                del holder[key]
            yield spoiled


@st.composite
def spoiled_bytes(draw, data):
    """A file that is cut short, or has a few bytes replaced, more often near its ends."""
    last = len(data) - 1
    at = draw(st.integers(0, last) | st.integers(0, min(200, last)) | st.integers(max(0, last - 400), last))
    rubbish = draw(st.binary(max_size=6))
    return data[:at] + (rubbish and rubbish + data[at + len(rubbish) :])


@contextmanager
def result_or_one_line(naming):
    try:
        yield
    except DresscutError as error:
        assert naming in str(error) and "\n" not in str(error) and len(str(error)) < 1000


def run_capped(script, *arguments):
    """Run a script that calls `cap`, so that a runaway reader takes down only that process."""
    if sys.platform != "linux":
        pytest.skip("needs a cap on memory")
    threads = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MALLOC_ARENA_MAX"), "1")
    environment = {**os.environ, **threads, "PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run(
        [sys.executable, script, *map(str, arguments)], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


def cap(seconds):
    """Hold this process to 2 GiB of address space, and to some processor time."""
    import resource

    resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))
    resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
