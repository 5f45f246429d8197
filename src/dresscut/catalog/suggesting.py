"""Suggestions for one photo of many, written to a site, without doing again what an earlier run has done."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path, PurePath
from typing import Any, NamedTuple

from dresscut._util.files import file_digest
from dresscut.catalog.core import Catalog, chosen_garments
from dresscut.catalog.filters import Filters
from dresscut.catalog.matches import sheet_rows, suggestion_record
from dresscut.catalog.publishing import InTheWay, Site
from dresscut.errors import DresscutError
from dresscut.photo import UnreadablePhoto
from dresscut.result import failure_record
from dresscut.segmenter import model_identity, segment


class Outcome(NamedTuple):
    """One photo's record. cells: its rows for a sheet. known: the network was not needed. error: why it failed."""

    photo: Path
    name: PurePath
    record: dict[str, Any]
    cells: Sequence = ()
    known: bool = False
    error: DresscutError | None = None


class Suggester:
    """`Catalog.suggest` with one set of options, for files. Safe from threads."""

    def __init__(
        self,
        catalog: Catalog,
        site: Site | None,
        expect: str | None,
        item: Sequence[str] | None,
        k: int,
        min_score: float | None,
        filters: Filters,
    ) -> None:
        catalog.prepare(k, min_score, filters.where)
        self._describer, self._site, self._expect, self._item, self._k = catalog.describer, site, expect, item, k
        self._nearest = partial(catalog.nearest, k=k, min_score=min_score, filters=filters)
        model = site and model_identity("network", self._describer.model)
        self._settings = repr((model, self._describer.descriptor.identity, expect, item))

    def __call__(self, photo: Path, name: PurePath, draw: bool = False) -> Outcome:
        """name: the photo's path on the site. draw: give cells for a sheet."""
        site = self._site
        try:
            if site:
                site.claim(name)
            outcome = self._suggest(photo, name, draw)
            if site:
                site.write(name, outcome.record)
            return outcome
        except InTheWay as error:
            return Outcome(photo, name, failure_record(str(error)), error=error)
        except UnreadablePhoto as error:
            record = failure_record(error.reason)
            if site and photo.exists() and not site.has_record(name):  # a photo may be half copied
                site.write(name, record)
            return Outcome(photo, name, record, error=error)

    def _suggest(self, photo: Path, name: PurePath, draw: bool) -> Outcome:
        site = self._site
        key = self._settings + file_digest(photo) if site and photo.is_file() and os.access(photo, os.R_OK) else None
        known = site.recall(name, key) if site and key and not draw else None
        if known:
            record, queries = known
        else:
            result = segment(photo, expect=self._expect, model=self._describer.model)
            garments = chosen_garments(result, self._expect, self._item)
            record = suggestion_record(result, garments, [])
            queries = [self._describer.query(result, garment, self._expect) for garment in garments]
            if site and key:
                site.remember(name, key, (record, queries))
        found = self._nearest(queries)
        url = partial(site.thumbnail_url, name) if site else None
        for entry, matches in zip(record["garments"], found, strict=True):
            entry["matches"] = [match.record(url) for match in matches]
        cells = list(sheet_rows(result, garments, found, self._k)) if draw else []
        return Outcome(photo, name, record, cells, bool(known))
