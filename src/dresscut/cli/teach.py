"""`dresscut teach`: a new class from a few photos."""

from pathlib import Path
from typing import Annotated

import typer

from dresscut._util.files import check_output, portable_name
from dresscut.cli._terminal import say, write_output


def teach(
    folder: Annotated[Path, typer.Argument(help="Photos with masks or cut-outs, a label folder, or a COCO file.")],
    name: Annotated[str, typer.Option(help="The new class.")],
    output: Annotated[Path | None, typer.Option("--output", "-o", help="The model file (NAME.model).")] = None,
    label: Annotated[str | None, typer.Option(help="What the data calls the item, if not NAME.")] = None,
    model: Annotated[Path | None, typer.Option(metavar="FILE", help="A network of your own to teach on.")] = None,
) -> None:
    """Teach a new class from about ten photos with masks, and as many with empty ones."""
    from dresscut import teaching
    from dresscut.teaching.lessons import read_lessons

    if output:
        check_output(output, filter(None, [folder, model]))
    taught = teaching.teach(name, read_lessons(folder, name, label), model=model)
    output = output or Path(portable_name(f"{Path(taught.name).name}.model"))
    output = write_output(output, taught.to_bytes())
    for line in taught.misfits:
        say(line)
    kind = f", a kind of {taught.classifier.parent}," if taught.classifier.parent else ""
    typer.echo(f"wrote {output}: {taught.name}{kind} from {len(taught.lessons)} photos")
    typer.echo(
        "one example cannot be cross-validated" if taught.iou is None else f"cross-validated IoU {taught.iou:.2f}"
    )


def register(app: typer.Typer) -> None:
    app.command()(teach)
