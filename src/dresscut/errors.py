"""The error that bad input raises, and the one for a missing extra."""

from importlib.util import find_spec


class DresscutError(Exception):
    """Input that dresscut cannot use. The message is one line that names the cause."""

    def __str__(self) -> str:
        return " ".join(super().__str__().splitlines())  # a name from a user's file may hold a line break


def require_extra(extra: str, *modules: str) -> None:
    """Raise an error with the install command unless the modules of an optional extra are there."""
    if missing := [module for module in modules if find_spec(module) is None]:
        raise DresscutError(f"{missing[0]} is not installed; {install_hint(extra)}")


def install_hint(extra: str) -> str:
    """How to add an optional extra."""
    return f'in the environment that has dresscut, run: pip install "dresscut[{extra}]"'
