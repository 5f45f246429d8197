"""Running jobs on Ray Data. Workers read and write the photos themselves; only jobs and records pass through Ray."""

import json
import logging
import os
import secrets
import site
import sys
import tempfile
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from dresscut._util.cores import usable_cores
from dresscut._util.model_files import model_files
from dresscut.batch.ledger import private_name
from dresscut.batch.sources import Job
from dresscut.batch.storage import write
from dresscut.batch.worker import Outcome, Worker
from dresscut.errors import DresscutError, require_extra
from dresscut.parallel import limit_threads
from dresscut.segmenter import model_identity

LOCAL = "local"

_LARGEST_BLOCK = 16  # photos
_HOME = ("HOME", "USERPROFILE")  # Python takes the home folder from the second on Windows
_FIRST_WITH_TOKEN = (2, 52)
_TRIES = 2  # of a photo, on workers that have died before


def run_on_ray(
    worker: Worker, jobs: Sequence[Job], address: str, workers: int | None
) -> Generator[Outcome, None, None]:
    """Each job's outcome, once. A photo that kills every worker it is given to is recorded as failed."""
    require_extra("ray", "ray", "pyarrow", "pandas", "more_itertools")
    with _connected(address or LOCAL, workers) as cores:
        yield from _outcomes(worker, jobs, min(workers or cores, len(jobs)))


def guarded(worker: Worker, job: Job, run: str) -> Outcome:
    """`worker(job)`, leaving a tally that outlives the process, so that a deadly photo is not retried for ever."""
    folder, tally = worker.ledger.folder, private_name(job.id, "tries")
    tries = (folder.read(tally) or b"").decode("latin-1").split().count(run)
    if tries < _TRIES:
        write(folder, tally, f"{run} ".encode() * (tries + 1))
        outcome = worker(job)
    else:
        outcome = worker.fail(job, f"cannot cut {job.photo}: its worker kept dying, perhaps for lack of memory")
    folder.delete(tally)
    return outcome


@contextmanager
def private_environment() -> Iterator[dict[str, str]]:
    """Variables under which a new cluster listens on loopback alone, needs a token and contacts nothing outside."""
    with tempfile.TemporaryDirectory() as home:
        # Unless this file is in its home folder, Ray asks the clouds' metadata services even with statistics off.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        yield {
            **dict.fromkeys(_HOME, home),
            "PYTHONUSERBASE": site.getuserbase(),
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # Ray's switch for loopback, on every system
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_worker_niceness": "0",  # at Ray's own 15 they starve on a busy machine
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(32),
        }


class _Cutter:
    """One of Ray's actors, which loads the model once."""

    def __init__(self, worker: Worker, models: Sequence[tuple[str, bytes]], run: str) -> None:
        import ray

        self._lifetime = limit_threads(1)
        folder = self._lifetime.enter_context(tempfile.TemporaryDirectory())
        paths = [Path(folder, f"{index}-{name}") for index, (name, _) in enumerate(models)]
        for path, (_, data) in zip(paths, models, strict=True):
            path.write_bytes(data)
        self._worker = replace(worker, options=replace(worker.options, models=paths))
        self._checked = False
        # Ray restarts a dead actor and gives it the same photos again. Only then is the tally worth its writes.
        restarted = ray.get_runtime_context().was_current_actor_reconstructed
        self._cut: Callable[[Job], Outcome] = partial(guarded, self._worker, run=run) if restarted else self._worker

    def _check(self) -> None:
        worker = self._worker
        if model_identity(worker.options.method, worker.options.models) != worker.identity:
            raise DresscutError("a node has another version of dresscut than this machine")
        if not worker.ledger.manifest().shared:
            raise DresscutError(f"a node cannot see {worker.ledger.folder.place}; use shared storage or S3")
        self._checked = True

    def __call__(self, row: Mapping[str, Any]) -> dict[str, str]:
        outcomes, problem = [], ""
        try:
            if not self._checked:
                self._check()
            for fields in json.loads(row["jobs"]):
                outcomes.append(self._cut(Job(**fields)))
        except (OSError, DresscutError) as error:  # these would meet every photo, and end the run
            problem = str(error)
        return {"outcomes": json.dumps(outcomes), "problem": problem}


def _outcomes(worker: Worker, jobs: Sequence[Job], size: int) -> Iterator[Outcome]:
    import ray.data
    from more_itertools import chunked

    context = ray.data.DataContext.get_current()
    context.enable_progress_bars = context.print_on_execution_start = False
    logging.getLogger("ray.data").setLevel(logging.CRITICAL)
    block = max(1, min(_LARGEST_BLOCK, len(jobs) // (8 * size)))
    rows = [{"jobs": json.dumps([*map(asdict, some)])} for some in chunked(jobs, block)]
    files = model_files(worker.options.models, (".onnx", ".model") if worker.options.method == "network" else (".npz",))
    size = min(size, len(rows))
    dataset = ray.data.from_items(rows, override_num_blocks=len(rows)).map(
        _Cutter,
        fn_constructor_args=(worker, [(file.name, file.read_bytes()) for file in files], secrets.token_hex(8)),
        compute=ray.data.ActorPoolStrategy(min_size=1, initial_size=size, max_size=size),
        num_cpus=1,
    )
    for batch in dataset.iter_batches(batch_size=None, prefetch_batches=0):
        for outcomes, problem in zip(batch["outcomes"], batch["problem"], strict=True):
            yield from json.loads(outcomes)
            if problem:
                raise DresscutError(problem)


@contextmanager
def _connected(address: str, workers: int | None) -> Iterator[int]:
    """Inside, Ray is connected; the value is the cluster's cores. A connection that the program has made is used."""
    if address.startswith("ray://"):
        raise DresscutError("Ray Data does not work through ray://; run on a node of the cluster, with --ray auto")
    with ExitStack() as stack:
        if "ray" not in sys.modules or not sys.modules["ray"].is_initialized():
            _connect(stack, address, workers)
        import ray

        try:
            yield max(1, int(ray.cluster_resources().get("CPU", 0)))
        except ray.exceptions.RayError as error:
            raise DresscutError(f"Ray failed: {str(error).strip().splitlines()[-1]}") from error


def _connect(stack: ExitStack, address: str, workers: int | None) -> None:
    settings: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}
    home = {name: os.environ.get(name) for name in _HOME}
    if address == LOCAL:
        if tuple(map(int, version("ray").split(".")[:2])) < _FIRST_WITH_TOKEN:
            raise DresscutError(f"Ray {version('ray')} cannot guard a cluster with a token; install 2.52 or later")
        settings |= {"include_dashboard": False, "num_cpus": workers or usable_cores(), "object_store_memory": 2**28}
        # The workers need the user's S3 settings.
        settings["runtime_env"] = {"env_vars": dict.fromkeys(_HOME, str(Path.home()))}
        variables = stack.enter_context(private_environment())
        stack.callback(_restore, {name: os.environ.get(name) for name in variables})
        os.environ.update(variables)
    import ray

    if address == LOCAL and ray._private.ray_constants.ENABLE_RAY_CLUSTER:
        raise DresscutError("Ray was imported before it could be kept to loopback; call ray.init() yourself")
    stack.callback(ray.shutdown)
    try:
        ray.init(address, **settings)
    except Exception as error:  # a node that is slow to start raises nothing narrower
        raise DresscutError(f"cannot start on Ray ({address}): {' '.join(str(error).split())}") from error
    if address == LOCAL:
        _restore(home)


def _restore(variables: Mapping[str, str | None]) -> None:
    for name, value in variables.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value
