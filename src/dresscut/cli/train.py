"""`dresscut train`: a model of your own."""

from pathlib import Path
from typing import Annotated

import typer

from dresscut.errors import require_extra
from dresscut.names import check_name

STEPS = 3100


def train(
    data: Annotated[list[Path], typer.Argument(help="Label folders or COCO files.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The model file (network.onnx, or paper.npz).")
    ] = None,
    method: Annotated[str, typer.Option(help="network or paper.")] = "network",
    steps: Annotated[int, typer.Option(min=1, help="For the network: batches of four pictures.")] = STEPS,
    item: Annotated[str, typer.Option(help="For the paper's method: the class to cut out.")] = "dress",
) -> None:
    """Train a model on labelled photos. If the network's run is interrupted, the same command resumes it."""
    check_name(method, ("network", "paper"), "method")
    if method == "paper":
        from dresscut.training import paper

        output = output or Path("paper.npz")
        paper.train(data, output, item, typer.echo)
    else:
        require_extra("train", "torch", "onnx", "transformers")
        from dresscut.training.network import recipe

        output = output or Path("network.onnx")
        recipe.train(data, output, steps, typer.echo)
    typer.echo(f"wrote {output}")


def register(app: typer.Typer) -> None:
    app.command()(train)
