"""The method of Yang, Rodriguez, Crucianu and Ferecatu, "Classification-driven Active Contour for Dress Segmentation".

VISAPP 2016, DOI 10.5220/0005721000220029. Each stage is a module; `pipeline` chains them. Numba and scikit-learn load
on first use, so the light modules here cost their users nothing.
"""

from PIL import Image

from dresscut._util.model_files import ModelPaths
from dresscut.photo import Photo
from dresscut.result import Segmentation

__all__ = ["model_classes", "segment", "stages_sheet"]


def segment(photo: Photo, expect: str | None = None, model: ModelPaths = None, grabcut: bool = False) -> Segmentation:
    """The model's one garment on the main person. `grabcut` puts the baseline in place of the SVMs and contours."""
    from dresscut.paper.model import load_model
    from dresscut.paper.pipeline import cut

    return cut(photo, load_model(model), expect, grabcut)


def stages_sheet(photo: Photo, model: ModelPaths = None) -> Image.Image:
    """A picture of every stage for one photo."""
    from dresscut.paper.figure import draw_stages
    from dresscut.paper.model import load_model

    return draw_stages(photo, load_model(model))


def model_classes(model: ModelPaths = None) -> list[str]:
    """The `classes` of this model's results."""
    from dresscut.paper.model import load_model

    return load_model(model).classes
