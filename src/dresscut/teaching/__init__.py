"""Teaching a new class from a few photos with masks, and finding it again."""

from dresscut.teaching.core import teach
from dresscut.teaching.finding import TaughtClasses, load_taught

__all__ = ["TaughtClasses", "load_taught", "teach"]
