"""`onward inspect`, `onward init` and `onward cache`."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from onward.cli.options import AsJson, print_json, tell

MAX_LISTED = 8


def inspect(
    source: Annotated[
        Path, typer.Argument(metavar="SITE|TRACKS", help="A site file, or one track file.")
    ],
    as_json: AsJson = False,
    plot: Annotated[Path | None, typer.Option(help="Draw boxes and tracks on the frames.")] = None,
    format: Annotated[str | None, typer.Option(help="A track file's format, such as mot.")] = None,
    frame_column: Annotated[str | None, typer.Option(help="A table's column of frames.")] = None,
) -> None:
    """Say what was read, what was dropped and why, and what looks wrong.

    Exits with 1 if it finds something that would stop the other commands.

    Example: onward inspect site.toml --plot check.png
    """
    from onward.io import inspection
    from onward.io.output import check_output

    columns = {"columns": {"frame": frame_column}} if frame_column else {}
    found = inspection.inspect(source, format=format, **columns)
    if plot:
        check_output(plot, found.files)
    if as_json:
        print_json(found.as_json())
    else:
        lines = [line for part in found.parts for line in _describe(part.facts, source)]
        for line in [*lines, *(f"warning: {warning}" for warning in found.warnings)]:
            typer.echo(_printable(line))
    for error in found.errors:
        tell(_printable(f"error: {error}"))
    if plot and found.parts:
        from onward.report.figures import save_figure
        from onward.report.inspection import plot_inspection

        save_figure(plot_inspection(found), plot)
        tell(f"Wrote {plot}")
    raise typer.Exit(1 if found.errors else 0)


def init(
    folder: Annotated[Path, typer.Argument(help="Holds the videos and their track files.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="By default, FOLDER/site.toml.")
    ] = None,
    fps: Annotated[
        float | None, typer.Option(min=0.001, help="The rate of footage that states none.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace an existing site file.")] = False,
    as_json: AsJson = False,
) -> None:
    """Write a site file for the videos and track files in a folder.

    Files are paired by name, and start times come from their names or metadata.

    Example: onward init recordings
    """
    from onward.io.discovery import init_site

    draft = init_site(folder, output, fps, force)
    cameras = [{k: str(v) for k, v in c.items() if v is not None} for c in draft.cameras]
    if as_json:
        print_json({"site": str(draft.path), "cameras": cameras, "notes": draft.notes})
        return
    for camera in cameras:
        start = f", from {camera['start']}" if "start" in camera else ""
        typer.echo(
            _printable(f"{camera['name']}: {camera['video']} with {camera['tracks']}{start}")
        )
    for note in draft.notes:
        tell(_printable(f"note: {note}"))
    tell(f"Wrote {draft.path}. Check it with: onward inspect {draft.path} --plot check.png")


def cache(
    clear: Annotated[bool, typer.Option("--clear", help="Delete every entry.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show or clear the feature cache, from which long jobs resume.

    ONWARD_CACHE sets its folder, and ONWARD_CACHE_GB its size limit.

    Example: onward cache --clear
    """
    from onward.compute.cache import cache_entries, cache_folder, cache_limit, clear_cache

    if clear:
        clear_cache()
    folder, limit, entries = cache_folder(), cache_limit(), cache_entries()
    used = sum(status.st_size for status in entries.values())
    if as_json:
        print_json(
            {"folder": str(folder), "entries": len(entries), "bytes": used, "limit_bytes": limit}
        )
    else:
        typer.echo(f"{folder}: {len(entries):,} entries, {used / 1e9:.2f} of {limit / 1e9:g} GB")


def _describe(facts: Mapping[str, Any], source: Path) -> Iterator[str]:
    if "video" in facts:
        width, height = facts["size"]
        length = f"{facts['video_frames']:,} frames" if facts["video_frames"] else "a still"
        rate = f"{facts['fps']:.5g} fps" + (" on average" if facts["variable_rate"] else "")
        yield f"{facts['camera']}, recording {facts['recording']}"
        yield f"  video    {facts['video']}: {width}×{height}, {length}, {rate}"
        unit = "" if isinstance(facts["start"], str) else " s"
        yield f"  time     {facts['start']} to {facts['end']}{unit}"
    else:
        yield f"{source}" + (f", camera {facts['camera']}" if "camera" in facts else "")
    yield "  tracks   {format}: {boxes:,} {shape} in {tracks:,} tracks".format_map(facts)
    if facts["frames"]:
        first, last = facts["frames"]
        yield f"  frames   {first} to {last}, counting from {facts['first_frame']}"
    for title in ("labels", "dropped"):
        counts = [f"{count:,} {name}" for name, count in facts[title].items()]
        if counts:
            more = ", ..." if len(counts) > MAX_LISTED else ""
            yield f"  {title:9}{', '.join(counts[:MAX_LISTED])}{more}"
    if facts.get("zones"):
        yield f"  zones    {', '.join(facts['zones'])}"


def _printable(line: str) -> str:
    """Names from a file must not send commands to the terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in line)
