"""Adding taught classes to what the network found."""

from collections.abc import Sequence

import numpy as np

from dresscut.geometry import Box
from dresscut.network.naming import Outfit, drop_specks
from dresscut.network.session import Look, Network
from dresscut.network.taught.classifier import SPOT_TOKENS, Sight, spot_frame, spots
from dresscut.network.taught.model import TaughtClass

MOSTLY = 0.75  # an item that takes this share of its parent garment takes the rest too


def mark_on_subjects(sights: Sequence[Sight], taught: Sequence[TaughtClass], expect: str | None) -> None:
    """Give the taught classes their pixels in the subjects' outfits. Where two overlap, the higher score wins."""
    claims = []
    for item in taught:
        if sights and not item.classifier.spot.size:
            found = [item.classifier.find(sight) for sight in sights]
            best = max(range(len(found)), key=lambda n: found[n][1])
            for n, (chance, score) in enumerate(found):
                if (wanted := item.name == expect and n == best) or score >= 0.5:
                    claims.append((wanted, score, item, sights[n].outfit, chance))
    for wanted, score, item, outfit, chance in sorted(claims, key=lambda claim: claim[:2]):
        parent, region = item.classifier.parent, chance > 0.5
        kin = outfit.winners().get(parent or "")
        outfit.planes = {name: plane * (1 - chance) for name, plane in outfit.planes.items()} | {item.name: chance}
        outfit.scores[item.name] = score
        if parent and kin is not None and kin.any() and (region[kin].mean() > MOSTLY or (wanted and score < 0.01)):
            outfit.merge(parent, item.name)
        drop_specks(outfit)


def find_loose(
    network: Network, rgb: np.ndarray, glance: Look, taught: Sequence[TaughtClass], expect: str | None
) -> list[tuple[Box, Outfit]]:
    """The taught items that are no part of a subject, each with the box that its planes span."""
    found = []
    for item in (item for item in taught if item.classifier.spot.size):
        for rank, box in enumerate(spots(glance, item.classifier.spot, item.name == expect)):
            look = network.look(rgb, spot_frame(box, rgb.shape[1], rgb.shape[0]), SPOT_TOKENS)
            chance, score = item.classifier.find(Sight.loose(look))
            if score >= 0.5 or (item.name == expect and rank == 0 and score > 0):
                outfit = Outfit({"background": 1 - chance, item.name: chance}, {item.name: score})
                drop_specks(outfit)
                found.append((look.box, outfit))
    return found
