"""The error that bad input raises."""

from importlib.util import find_spec


class DresscutError(Exception):
    """Input that dresscut cannot use. The message is one line that names the cause."""


def require_extra(extra: str, *modules: str) -> None:
    """Raise an error with the install command unless the modules of an optional extra are there."""
    if missing := [module for module in modules if find_spec(module) is None]:
        raise DresscutError(f'{missing[0]} is not installed; in the dresscut checkout, run: pip install ".[{extra}]"')
