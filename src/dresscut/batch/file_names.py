"""The outputs' names: the template, and keeping two photos' names apart."""

import os
import re
import string
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import PurePosixPath

from dresscut._util.files import portable_name
from dresscut.errors import DresscutError

DEFAULT_TEMPLATE = "{folder}/{stem}.{label}"
FIELDS = ("folder", "stem", "id", "group", "n")

_LONGEST_STEM = 180  # bytes, which leaves room for a label and an extension within a file system's 255


class Template:
    """A pattern of names such as "{id}_{n}.{label}". `separator` is what stands before {label}, or None without one."""

    def __init__(self, text: str) -> None:
        text = re.sub(r"(?i)\.(png|jpe?g|webp)$", "", text)  # the file type adds the extension
        labelled = re.fullmatch(r"(.+)([-._/ ])\{label\}", text)
        self._text: str = labelled[1] if labelled else text
        self.separator: str | None = labelled[2] if labelled else None
        try:
            self.fields = {field for _, field, _, _ in string.Formatter().parse(self._text) if field is not None}
            if not self.fields or not self.fields <= set(FIELDS):
                names = ", ".join(f"{{{field}}}" for field in FIELDS)
                raise ValueError(f"use some of {names}, and at the end .{{label}} if you wish")
            sample = self._text.format(**{**dict.fromkeys(FIELDS, "x"), "n": 1})
            if any(not part or part.startswith(".") for part in re.split(r"[/\\]", sample)) or ":" in sample:
                raise ValueError("it must give a visible path below the output folder")
        except (ValueError, LookupError) as error:
            raise DresscutError(f"cannot use the name template {text!r}: {error}") from error

    def stem(self, path: PurePosixPath, id: str | None = None, group: str | None = None, n: int = 1) -> str:
        """The outputs' path, without label or extension, for a photo at `path` below its input folder."""
        folder, id = "/".join(path.parent.parts), id or path.stem
        text = self._text.format(folder=folder, stem=path.stem, id=id, group=group or id, n=n)
        *folders, name = [part for part in text.split("/") if part.strip(".")] or ["photo"]
        while len(os.fsencode(name)) > _LONGEST_STEM:
            name = name[:-1]
        return portable_name("/".join([*folders, name]))


def folded(name: str) -> str:
    """Two names with the same folded form are one file on macOS or Windows."""
    return unicodedata.normalize("NFC", name).casefold()


class Stems:
    """Hands out stems, each once. `taken` maps those of earlier runs to their photos' extensions."""

    def __init__(self, taken: Mapping[str, str], wanted: Iterable[str]) -> None:
        self._taken = {folded(stem): suffix for stem, suffix in taken.items()}
        self._wanted = {folded(stem) for stem in wanted}
        self._numbers: Counter[str] = Counter()

    def claim(self, wanted: str, suffix: str, folder: str) -> str:
        """`wanted`, or if it is taken, that with what sets this photo apart: its extension, its folder or a number."""
        stem, holder = wanted, self._taken.get(folded(wanted))
        if holder is not None:
            hint = suffix if suffix != holder else folder
            stem = f"{wanted}-{hint}" if hint else wanted
            while folded(stem) in self._taken or folded(stem) in self._wanted:
                self._numbers[wanted] += 1
                stem = f"{wanted}-{self._numbers[wanted] + 1}"
        self._taken[folded(stem)] = suffix
        return stem
