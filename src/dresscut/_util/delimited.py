"""CSV and TSV files as spreadsheets and feed generators write them."""

import codecs
import csv
import io
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from dresscut._util.grids import Changes, Header
from dresscut.errors import DresscutError

MAX_LINES = 20_000_000

_SEPARATORS = "\t|;,"
_LONGEST_ROW = 2**25  # characters; product descriptions can hold whole pictures


def text_grids(path: str | os.PathLike[str], data: bytes, encoding: str | None) -> list["DelimitedText"]:
    """A file as each separator would split it. `encoding` is for what is not UTF-8, UTF-16 or Windows-1252."""
    from bs4.dammit import UnicodeDammit

    try:
        wanted = encoding and codecs.lookup(encoding).name.removesuffix("-sig")
    except LookupError:
        raise DresscutError(f"unknown encoding {encoding!r}") from None
    if max(data.count(b"\n"), data.count(b"\r")) > MAX_LINES:
        raise DresscutError(f"{path} is over the limit of {MAX_LINES:,} lines; split it")
    stated = [wanted] if wanted and wanted not in ("utf-16", "utf-32") else []  # those two go by the byte-order mark
    decoded = UnicodeDammit(data, stated, user_encodings=["utf-8", "windows-1252"])
    found = codecs.lookup(decoded.original_encoding or "utf-8").name
    body = decoded.markup
    if body and (decoded.contains_replacement_characters or (wanted and not found.startswith(wanted))):
        raise DresscutError(f"{path} is not in the encoding {encoding or 'UTF-8'}; save it as UTF-8")
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_ROW))
    return [DelimitedText(path, data[: len(data) - len(body)], body, found, mark) for mark in _SEPARATORS]


@dataclass
class DelimitedText:
    """A `Grid` of text. `body` is the file after its byte-order mark."""

    path: str | os.PathLike[str]
    byte_order_mark: bytes
    body: bytes
    encoding: str
    separator: str
    sheet: str | None = None

    def records(self, header: Header | None = None) -> Iterator[list[str] | None]:
        return (cells for cells, _ in self._rows(header))

    def edited(self, header: Header, changes: Changes) -> bytes:
        parts = []
        for number, (cells, text) in enumerate(self._rows(header), 1):
            if number not in changes:
                parts.append(text)
            elif cells and (texts := changes[number]) is not None:
                parts.append(self._spliced(text, cells, texts))
        try:
            return self.byte_order_mark + "".join(parts).encode(self.encoding)
        except UnicodeEncodeError as error:
            raise DresscutError(
                f"{self.path} is in {self.encoding}, which has no {error.object[error.start]!r}; save it as UTF-8"
            ) from error

    def _rows(self, header: Header | None) -> Iterator[tuple[list[str] | None, str]]:
        """Each row's cells and its text.

        Many generators quote nothing, so a quotation mark may open a cell that never ends, or that ends rows later. The
        lines that it swallowed are then read singly, which keeps the time linear.
        """
        file = io.TextIOWrapper(io.BytesIO(self.body), self.encoding, newline="")
        taken: list[str] = []
        again: list[str] = []
        size = number = 0

        def lines() -> Iterator[str]:
            nonlocal size
            while line := again.pop() if again else file.readline(_LONGEST_ROW + 1):
                taken.append(line)
                if (size := size + len(line)) > _LONGEST_ROW:
                    raise csv.Error
                yield line

        while True:
            reader = csv.reader(lines(), delimiter=self.separator, skipinitialspace=True, strict=True)
            try:
                for cells in reader:
                    if len(taken) > 1 and header and number >= header.number and self._are_rows(taken, cells, header):
                        break
                    yield cells, "".join(taken)
                    taken.clear()
                    size, number = 0, number + 1
                else:
                    return
            except csv.Error:
                if len(taken[-1]) > _LONGEST_ROW:
                    raise DresscutError(f"{self.path} has a row of over {_LONGEST_ROW >> 20} MiB") from None
            if len(taken) > 1:
                again.append(taken.pop())  # it may start a cell of several lines
            for line in taken:
                yield self._alone(line, header if header and number >= header.number else None), line
                number += 1
            taken.clear()
            size = 0

    def _are_rows(self, lines: list[str], cells: list[str], header: Header) -> bool:
        """Whether lines that parse as one row are several rows between two stray quotation marks."""
        width = len(header.cells)
        filled = [line for line in lines if line.strip()]
        if self.separator == "\t":  # prose has no tabs, except to indent
            return all(line.lstrip().count("\t") >= max(width // 2, 1) for line in filled)
        if any(line.count(self.separator) != width - 1 for line in filled):
            return len(cells) > width and filled[0].count(self.separator) == width - 1
        return len({self.separator + " " in line for line in filled}) == 1  # prose has a space after its commas

    def _alone(self, line: str, header: Header | None) -> list[str] | None:
        """The cells of one line. Quotation marks that do not make it fit the header are text."""
        plain = line.rstrip("\r\n").split(self.separator)
        quoted = None
        if line.count('"') % 2 == 0:
            quoted = next(csv.reader([line], delimiter=self.separator, skipinitialspace=True))
        fits = header and len(plain) == len(header.cells) and (quoted is None or len(quoted) != len(plain))
        return plain if fits else quoted

    def _spliced(self, text: str, cells: list[str], texts: Mapping[int, str]) -> str:
        """A row's text with some cells replaced. The others keep their own quoting and spaces."""
        row = text.rstrip("\r\n")
        pieces, written, start = row.split(self.separator), [], 0
        for index, cell in enumerate(cells):
            end = start + cell.count(self.separator) + 1
            old, start = self.separator.join(pieces[start:end]), end
            if (new := texts.get(index)) is None:
                written.append(old)
            # A spreadsheet in another language splits at another mark, and must not find a formula behind it.
            elif old.startswith('"') or self.separator in new or re.search(r'["\r\n]|[,;\t|] *[-=+@]', new):
                written.append('"' + new.replace('"', '""') + '"')
            else:
                written.append(new)
        return self.separator.join(written) + text[len(row) :]
