"""The known attributes of training garments.

`garments.csv` has model-labelled attributes for the public training photos, and `pseudo-labels.csv` those that
`scripts/label-attributes` gave to further garments. A row is about the largest garment of its class, in the photo with
its id whose SHA-256 begins as the row says. A folder's own `dresses.csv` outranks both.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from dresscut._util.files import file_digest
from dresscut._util.tables import read_table
from dresscut.attributes import VALUES
from dresscut.dataset import Example

Labels = dict[str, dict[str, str]]
"""The known attributes of one photo's garments, by class."""

PSEUDO_LABELS = Path(__file__).with_name("pseudo-labels.csv")

_DIGEST_LENGTH = 8


def labelled(examples: Sequence[Example], pseudo: bool = True) -> dict[Example, Labels]:
    """The examples that have known attributes, with those."""
    found = {}
    for example in examples:
        listed = _listed(pseudo).get(example.id, {})
        labels = dict(listed.get(digest_of(example), {})) if listed else {}
        if own := _known(example.attributes):
            labels["dress"] = own
        if labels:
            found[example] = labels
    return found


def digest_of(example: Example) -> str:
    """What the tables know a photo by."""
    return file_digest(example.image)[:_DIGEST_LENGTH]


def _known(cells: Mapping[str, str]) -> dict[str, str]:
    return {name: cells[name] for name, values in VALUES.items() if cells.get(name) in values}


@cache
def _listed(pseudo: bool) -> dict[str, dict[str, Labels]]:
    listed: dict[str, dict[str, Labels]] = defaultdict(lambda: defaultdict(dict))
    for path in [PSEUDO_LABELS] * pseudo + [Path(__file__).with_name("garments.csv")]:
        for row in read_table(path, ["id"]).rows:
            listed[row.cells["id"]][row.cells["sha256"]][row.cells["class"]] = _known(row.cells)
    return listed
