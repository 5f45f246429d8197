"""The error that bad input raises, and the one for a missing extra."""

import shlex
import sys
from functools import cache
from importlib.util import find_spec


class DresscutError(Exception):
    """Input that dresscut cannot use. The message is one line that names the cause."""


def require_extra(extra: str, *modules: str) -> None:
    """Raise an error with the install command unless the modules of an optional extra are there."""
    if missing := [module for module in modules if find_spec(module) is None]:
        raise DresscutError(f"{missing[0]} is not installed; run: {_install_command(extra)}")


def _install_command(extra: str) -> str:
    """The command that adds an extra to this very environment, with the tool that installed dresscut there."""
    python = shlex.quote(sys.executable)
    tool = f"uv pip install --python {python}" if installer() == "uv pip" else f"{python} -m pip install"
    return f'{tool} "dresscut[{extra}]"'


@cache
def installer() -> str:
    """The tool that installed dresscut: pip, or uv pip."""
    from importlib.metadata import distribution

    return "uv pip" if (distribution("dresscut").read_text("INSTALLER") or "").strip() == "uv" else "pip"
