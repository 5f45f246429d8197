"""What is fitted to a network once it is trained: its calibration and its heads."""

from collections.abc import Callable, Sequence

import onnx

from dresscut._util.cores import usable_cores
from dresscut._util.files import write_atomic
from dresscut.dataset import Example
from dresscut.network.instances import Instance, find_instances
from dresscut.network.session import Network, load_network
from dresscut.parallel import limit_threads, thread_map
from dresscut.photo import read_photo
from dresscut.training import clicks, quality
from dresscut.training.attributes import fitting as attributes
from dresscut.training.labels.store import LabelStore, is_validation
from dresscut.training.network.calibration import calibrate
from dresscut.training.network.export import model_file
from dresscut.training.suggestions import fitting as suggestions

HEADS = {"attributes": attributes.fit, "suggestions": suggestions.fit, "clicks": clicks.fit, "quality": quality.fit}


def finished_model(
    graph: onnx.ModelProto,
    examples: Sequence[Example],
    initial: Network | None,
    store: LabelStore,
    report: Callable[[str], None],
) -> bytes:
    """The model's file. What the photos are too few to fit is taken from the initial network, or the shipped one."""
    earlier, draft = initial or load_network(), store.folder / "draft.onnx"
    settings, heads = earlier.settings, load_network().heads | earlier.heads
    write_atomic(draft, model_file(graph, settings, heads))
    report("calibrating")
    settings = calibrate(largest_instances(Network(draft), [*filter(is_validation, examples)])) or settings
    for name, fit in HEADS.items():
        write_atomic(draft, model_file(graph, settings, heads))
        report(f"fitting the head for {name}")
        heads[name] = fit(examples, draft, store.folder, report) or heads[name]
    return model_file(graph, settings, heads)


def largest_instances(network: Network, examples: Sequence[Example]) -> list[tuple[Example, Instance]]:
    """Each photo in which the network finds anything, with its largest instance."""
    with limit_threads(1):
        found = thread_map(lambda e: find_instances(network, read_photo(e.image).rgb)[0], examples, usable_cores())
        return [(example, instances[0]) for example, instances in zip(examples, found, strict=True) if instances]
