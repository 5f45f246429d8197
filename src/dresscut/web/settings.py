"""What an operator can set."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from dresscut._util.model_files import ModelPaths
from dresscut.errors import DresscutError

MEGABYTE = 1_000_000


@dataclass(frozen=True)
class Settings:
    """How the service runs. docs/serving.md explains each field beside its option."""

    catalog: Path | str | None = None
    model: ModelPaths = None
    token: str | None = None
    hosts: Sequence[str] = ()
    origins: Sequence[str] = ()
    workers: int = 1
    queue: int = 32
    upload_bytes: int = 50 * MEGABYTE
    upload_seconds: float = 120
    pixels: int = 120_000_000
    cache_bytes: int = 512 * MEGABYTE
    cache_seconds: float = 900

    def __post_init__(self) -> None:
        if self.token and not re.fullmatch(r"[!-~]+", self.token):
            raise DresscutError("the token must be ASCII without spaces, since it travels in a header")
        origins = [origin.lower().rstrip("/") for origin in self.origins]  # as a browser spells them
        for origin in origins:
            if not re.fullmatch(r"\*|[a-z][a-z+-]*://[^/\s]+", origin):
                raise DresscutError(f"an origin is a scheme and a host, such as https://example.com, got {origin!r}")
        object.__setattr__(self, "origins", origins)
