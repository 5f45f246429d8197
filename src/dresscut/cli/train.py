"""`dresscut train`: a model of your own."""

from pathlib import Path
from typing import Annotated

import typer

from dresscut.errors import DresscutError, require_extra
from dresscut.names import check_name


def train(
    data: Annotated[list[Path], typer.Argument(help="Label folders or COCO files.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The model file (network.onnx, or paper.npz).")
    ] = None,
    method: Annotated[str, typer.Option(help="network or paper.")] = "network",
    init: Annotated[
        str | None, typer.Option(metavar="NETWORK", help="Start from a network's file, or from 'shipped'.")
    ] = None,
    hours: Annotated[float | None, typer.Option(help="For the network: fit the training to this time.")] = None,
    steps: Annotated[
        int | None, typer.Option(min=1, help="For the network: batches of 8 pictures, or 56 on a GPU.")
    ] = None,
    item: Annotated[str, typer.Option(help="For the paper's method: the class to cut out.")] = "dress",
) -> None:
    """Train a model on labelled photos. If the network's run is interrupted, the same command resumes it."""
    check_name(method, ("network", "paper"), "method")
    if method == "paper":
        if init or hours:
            raise DresscutError("--init and --hours are for the network")
        from dresscut.training import paper

        output = output or Path("paper.npz")
        paper.train(data, output, item, typer.echo)
    else:
        require_extra("train", "torch", "onnx", "transformers")
        from dresscut.training.network import recipe

        output = recipe.train(data, output or Path("network.onnx"), steps, typer.echo, init=init, hours=hours)
    typer.echo(f"wrote {output}")


def register(app: typer.Typer) -> None:
    app.command()(train)
