"""`dresscut cut`."""

from __future__ import annotations

import os
import re
import shlex
import sys
import warnings
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

from dresscut.cli._options import CategoryFile, Download, Encoding, Expect, Images, Method, Models
from dresscut.cli._terminal import say
from dresscut.errors import DresscutError

if TYPE_CHECKING:
    from dresscut.batch import ListOptions, Options, Summary

_FORMATS = (
    "cutout (the default), mask, labels, overlay, coco, yolo, labelme, cvat, label-studio, atr, lip, tryon-upper,"
    " tryon-lower, tryon-overall, viton-hd or stages. May be repeated."
)
_ITEMS = (
    "Only this class; or garments (everything worn), person (wearer and clothes) or expected (the largest garment"
    " of the class of --expect or of the product, with its belt and ties). May be repeated."
)
_NAMES = "Of {folder}, {stem}, {id}, {group} and {n}, and at the end .{label} if you wish."
_PRESETS = "marketplace: a listing as a JPEG of up to 1600 pixels on white, 85% filled."
_LISTING = "One picture a photo: the wearer with all that they wear, or the lone garment."
_BASE_URL = "Where the output folder will be served, for the copy of the list that is written there."
_RAY = "Run on a Ray cluster: auto or HOST:PORT. With no address, RAY_ADDRESS or a private one on this machine."


def _look_option(metavar: str | None, help: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=help, rich_help_panel="Cut-outs")


class _Command(TyperCommand):
    """Typer has no option whose value may be left out, so `--ray` gets its default here."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        args = [
            f"--ray={os.environ.get('RAY_ADDRESS') or 'local'}"
            if arg == "--ray" and not re.fullmatch(r"auto|local|ray://.*|[^/]+:\d+", following)
            else arg
            for arg, following in zip(args, [*args[1:], ""], strict=False)
        ]
        return super().parse_args(ctx, args)


def register(app: typer.Typer) -> None:
    """Add the command."""
    app.command(cls=_Command, no_args_is_help=True)(cut)


def cut(
    inputs: Annotated[
        list[str],
        typer.Argument(
            metavar="PHOTO_OR_FOLDER...", help="Photos, folders, product lists, s3:// URLs, or - for stdin."
        ),
    ],
    out: Annotated[
        str | None,
        typer.Option("--out", "--output", "-o", metavar="DIR", help="A folder or s3:// URL, or - for stdout."),
    ] = None,
    item: Annotated[list[str] | None, typer.Option(metavar="CLASS", help=_ITEMS)] = None,
    merge: Annotated[bool, typer.Option("--merge", help="Put all chosen items into one cut-out.")] = False,
    person: Annotated[int | None, typer.Option(metavar="N", help="Only this person; 0 is the largest.")] = None,
    expect: Expect = None,
    method: Method = "network",
    model: Models = None,
    format: Annotated[list[str] | None, typer.Option(metavar="F", help=_FORMATS)] = None,
    name: Annotated[str, typer.Option(metavar="TEMPLATE", help=_NAMES)] = "{folder}/{stem}.{label}",
    preset: Annotated[str | None, _look_option("NAME", _PRESETS)] = None,
    listing: Annotated[bool, _look_option(None, _LISTING, "--listing")] = False,
    fill: Annotated[bool, _look_option(None, "Paint in what hair, a hand or a bag hides.", "--fill")] = False,
    shadow: Annotated[bool, _look_option(None, "Add a soft shadow on the floor.", "--shadow")] = False,
    background: Annotated[str | None, _look_option("COLOUR", "Such as white, #f4f4f4 or transparent.")] = None,
    crop: Annotated[bool, _look_option(None, "Crop to the garment.", "--crop")] = False,
    margin: Annotated[float | None, _look_option("PERCENT", "Crop, leaving this much free on each side.")] = None,
    canvas: Annotated[str | None, _look_option("WxH", "Fit into this size, such as 1200x1600 or 1000.")] = None,
    enlarge: Annotated[float | None, _look_option("FACTOR", "Enlarge by at most this; 1.5 by default.")] = None,
    type: Annotated[str | None, _look_option("T", "png (the default), webp or jpeg.")] = None,
    quality: Annotated[int | None, _look_option("N", "From 1 to 100 for WebP and JPEG; 92 by default.")] = None,
    images: Images = None,
    download: Download = False,
    cache: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Where downloads are kept.", rich_help_panel="Product lists")
    ] = None,
    categories: CategoryFile = None,
    encoding: Encoding = None,
    base_url: Annotated[
        str | None, typer.Option(metavar="URL", help=_BASE_URL, rich_help_panel="Product lists")
    ] = None,
    workers: Annotated[int | None, typer.Option(metavar="N", help="Photos at once; by default one per core.")] = None,
    ray: Annotated[str | None, typer.Option(metavar="[ADDRESS]", help=_RAY)] = None,
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="No progress and no summary.")] = False,
) -> None:
    """Cut the garments out of photos. After an interruption, the same command finishes the rest."""
    from dresscut.batch import ListOptions, Options
    from dresscut.formats.look_options import chosen_look

    warnings.filterwarnings("ignore", module="PIL")  # remarks on metadata that name no file
    look = chosen_look(
        preset,
        background=background,
        crop=crop or None,
        margin=margin,
        canvas=canvas or None,
        type=type,
        quality=quality,
        listing=listing or None,
        fill=fill,
        shadow=shadow,
        enlarge=enlarge,
    )
    options = Options(format or ["cutout"], item or (), merge, person, expect, method, model or (), look, name)
    if out == "-" or (out is None and inputs == ["-"]):
        _pipe(inputs, options)
    elif not out:
        raise DresscutError("give -o DIR, the folder for the results")
    else:
        lists = ListOptions(images, download, cache, categories, encoding, base_url)
        _batch(inputs, out, options, lists, workers, ray, quiet)


def _pipe(inputs: list[str], options: Options) -> None:
    from dresscut.batch import cut_one

    if len(inputs) != 1 or os.path.isdir(inputs[0]):
        raise DresscutError("standard output takes one photo; give -o a folder")
    if sys.stdout.isatty():
        raise DresscutError("standard output is a terminal; send it to a file, or give -o a folder")
    source, name = (sys.stdin.buffer.read(), "standard input") if inputs == ["-"] else (inputs[0], inputs[0])
    data, found = cut_one(source, options, name)
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()
    if not found:
        say(f"dresscut: nothing found in {name}")


def _batch(
    inputs: list[str], out: str, options: Options, lists: ListOptions, workers: int | None, ray: str | None, quiet: bool
) -> None:
    from dresscut import batch
    from dresscut.cli._progress import Reporter

    places = [sys.stdin.buffer.read() if place == "-" else place for place in dict.fromkeys(inputs)]
    try:
        with closing(Reporter(quiet)) as reporter:
            summary = batch.cut(places, out, options, lists, workers=workers, ray=ray, watcher=reporter)
    except KeyboardInterrupt:
        say("dresscut: interrupted; the same command finishes the rest")
        raise typer.Exit(130) from None
    if not quiet:
        _summarise(summary, out.rstrip("/"))
    raise typer.Exit(1 if summary.failed else 0)


def _summarise(summary: Summary, out: str) -> None:
    count = summary.ok + summary.nothing + summary.failed
    if (count, summary.failed) == (1, 1):  # a lone failure has had its line
        return
    earlier = f" ({summary.unchanged} up to date already)" if summary.unchanged else ""
    print(f"{summary.ok} done, {summary.nothing} nothing found, {summary.failed} failed{earlier}")
    reasons = ", ".join(f"{reason} {number}" for reason, number in summary.reasons.items())
    tail = (f" ({reasons})" if reasons else "") + (f", {summary.rejected} rejected" if summary.rejected else "")
    print(f"{summary.fit} fit to publish, {summary.flagged} to review{tail}")
    if summary.sheet and count > 1:
        print(f"The most doubtful results are in {out}/{summary.sheet}")
    if summary.flagged and count > 1 and "://" not in out:
        print(f"To look at them and mend them: dresscut review {shlex.quote(out)}")
    for name in summary.lists:
        print(f"The list with its new pictures is {out}/{name}")
