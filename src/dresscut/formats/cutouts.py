"""A piece of a result as pixels."""

from dresscut.fill.mending import Cutout, hidden_share, restored
from dresscut.formats.publish import Look
from dresscut.formats.reduced import cut_out_for
from dresscut.formats.selection import Piece
from dresscut.matte import cut_out_pixels
from dresscut.result import Segmentation

__all__ = ["Cutout", "cut_piece"]


def cut_piece(result: Segmentation, piece: Piece, look: Look, final: bool = False) -> Cutout:
    """A piece's cut-out, ready for `publish`. Only garments without their wearer have gaps.

    final: it is for this look alone, so that a wearer's need not have the photo's size.
    """
    mask = piece.mask(result)
    if final and piece.worn:
        return Cutout(cut_out_for(result.photo, mask, look))
    if look.fill and piece.garments and not piece.worn:
        return restored(result.photo, mask, result.scene())
    missing = hidden_share(mask, result.scene()) if piece.has_clothes(result) and not piece.worn else 0.0
    return Cutout(cut_out_pixels(result.photo, mask), missing=missing)
