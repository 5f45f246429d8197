"""Many photos in, files out: what `dresscut cut` does."""

from dresscut.batch.options import ListOptions, Options
from dresscut.batch.pipe import cut_one
from dresscut.batch.run import Summary, Watcher, cut
from dresscut.formats.publish import PRESETS, Look

__all__ = ["PRESETS", "ListOptions", "Look", "Options", "Summary", "Watcher", "cut", "cut_one"]
