"""Looking through a folder that `cut` wrote: what `dresscut review` does, apart from its page."""

from dresscut.review.export import export_labels
from dresscut.review.folder import Conflict, ReviewFolder
from dresscut.review.overview import Filter

__all__ = ["Conflict", "Filter", "ReviewFolder", "export_labels"]
