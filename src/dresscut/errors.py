"""The error that bad input raises."""

import sys
from importlib.util import find_spec


class DresscutError(Exception):
    """Input that dresscut cannot use. The message is one line that names the cause."""


def require_extra(extra: str, *modules: str) -> None:
    """Raise an error with the install command unless the modules of an optional extra are there."""
    if missing := [module for module in modules if find_spec(module) is None]:
        raise DresscutError(f"{missing[0]} is not installed; run: {_install_command(extra)}")


def _install_command(extra: str) -> str:
    """The command that adds an extra to this very environment, with the tool that installed dresscut there."""
    import shlex
    from importlib.metadata import distribution

    python, installer = shlex.quote(sys.executable), distribution("dresscut").read_text("INSTALLER") or ""
    tool = f"uv pip install --python {python}" if installer.strip() == "uv" else f"{python} -m pip install"
    return f'{tool} "dresscut[{extra}]"'
