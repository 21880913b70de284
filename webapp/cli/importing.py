"""The operator's commands that import, list and remove outside data."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from sqlalchemy import Engine, inspect, select
from sqlmodel import col

from webapp.cli.database import check_rule_folder, database
from webapp.sources.credits import CREDITS, IMPORTS
from webapp.sources.importing import files
from webapp.sources.starting import fingerprint
from webapp.storage.tables import ArchiveRow

if TYPE_CHECKING:
    from webapp.sources.importing.stack import Report

_EXAMPLES = 3


@click.group(name="import", short_help="Import Legends, 10th edition, newer codexes and rule wording.")
def import_() -> None:
    """Import Legends, 10th edition datasheets, newer codexes and the rules' wording."""


def _progress(step: str) -> None:
    click.echo(f"{step}...", err=True)


def _held(engine: Engine) -> dict[str, tuple[str, str]]:
    """Each import's date, and why it is out of use if it is."""
    if not inspect(engine).has_table("archive"):
        return {}
    with engine.connect() as connection:
        rows = connection.execute(select(col(ArchiveRow.source), col(ArchiveRow.date), col(ArchiveRow.fault)))
        return {source: (date, fault) for source, date, fault in sorted(rows)}


def _report_lines(report: "Report", verbose: bool) -> Iterator[str]:
    for what in ("factions", "datasheets", "detachments", "rules", "new wording"):
        done = {outcome: names for (each, outcome), names in sorted(report.done.items()) if each == what}
        counts = [f"{len(names):,} {outcome}" for outcome, names in done.items()]
        if skipped := sum(skip.what == what for skip in report.skipped):
            counts.append(f"{skipped:,} skipped")
        if counts:
            yield f"{what.capitalize()}: {', '.join(counts)}"
        if verbose and what != "new wording":
            yield from (f"  {outcome}: {name}" for outcome in done if outcome != "unchanged" for name in done[outcome])
    reasons = defaultdict(list)
    for skip in report.skipped:
        reasons[skip.what, skip.reason].append(skip.name)
    for (what, reason), names in reasons.items():
        yield f"Skipped {what} ({reason}):"
        yield from (f"  {name}" for name in (names if verbose else names[:_EXAMPLES]))
        if not verbose and len(names) > _EXAMPLES:
            yield f"  and {len(names) - _EXAMPLES:,} more, which --verbose names"
    yield from report.notes


def _run(
    name: str,
    path: Path | None,
    download: bool,
    url: str | None,
    timeout: float,
    date: datetime | None,
    verbose: bool,
    edition: int | None = None,
) -> None:
    # Imported here because it loads the wh40kdc package, which no other command should pay for.
    from webapp.sources.filling import Import, fill
    from webapp.sources.importing.sources import SOURCES

    if download == (path is not None) or (url is not None and not download):
        raise click.UsageError("Give either a folder or a zip, or --download. --url goes only with --download.")
    source = SOURCES[name]
    with database() as (engine, settings):
        check_rule_folder(engine, settings)
        if path is None:
            address = source.address.format(edition=edition or 11) if url is None else url
            fetched = files.downloaded(address, source.files, _progress, timeout)
        else:
            fetched = files.from_path(path, source.files, source.folder)
        _progress(f"Reading {len(fetched)} files")
        export = source.read(fetched, edition, date.date().isoformat() if date else "")
        if not export.cards:
            reason = next((f": {skip.name}: {skip.reason}" for skip in export.skipped if skip.what == "datasheets"), "")
            raise ValueError(f"The files hold no datasheet that can be read{reason}.")
        key = f"{name}-{export.edition}"
        earlier, _ = _held(engine).get(key, ("", ""))
        if earlier > export.date:
            raise ValueError(
                f"These files are of {export.date}, and {key} is already imported as of {earlier}. "
                f"To go back, first run: woundroll import remove {key}"
            )
        overlay = settings.rules_folder
        report = fill(engine, fingerprint(overlay), overlay, {key: Import(fetched, export)}, _progress)[key]
    click.echo(f"Imported {key} of {export.date}" + (f", in place of that of {earlier}." if earlier else "."))
    for line in _report_lines(report, verbose):
        click.echo(line)
    click.echo(f"{CREDITS[key].line} ({CREDITS[key].link})")


def _options(command: Callable[..., None]) -> Callable[..., None]:
    options = (
        click.argument("path", required=False, type=click.Path(exists=True, path_type=Path)),
        click.option("--download", is_flag=True, help="Fetch the files from where they are published."),
        click.option("--url", metavar="ADDRESS", help="With --download: a mirror's folder to fetch them from."),
        click.option(
            "--timeout",
            type=click.FloatRange(0.01, 3600),
            metavar="SECONDS",
            default=files.SILENCE_SECONDS,
            show_default=True,
            help="With --download: how long the server may stay silent.",
        ),
        click.option(
            "--date",
            type=click.DateTime(["%Y-%m-%d"]),
            metavar="YYYY-MM-DD",
            help="The data's date, if the files' own is wrong.",
        ),
        click.option("--verbose", "-v", is_flag=True, help="Name everything that is added, changed and skipped."),
    )
    for option in reversed(options):
        command = option(command)
    return command


@import_.command()
@_options
@click.option(
    "--edition",
    type=click.Choice([11, 10]),
    help="The edition to download (default: 11). Files say their own.",
)
def wahapedia(**options: Any) -> None:
    """Import Wahapedia's CSV export from PATH, a folder or a zip."""
    _run("wahapedia", **options)


@import_.command(short_help="Import Game Datacards' 11th edition faction files.")
@_options
def datacards(**options: Any) -> None:
    """Import Game Datacards' 11th edition faction files from PATH, a folder or a zip."""
    _run("datacards", **options)


@import_.command(name="list")
def list_() -> None:
    """List the imports that the database holds."""
    with database() as (engine, _):
        held = _held(engine)
    for source, (date, fault) in held.items():
        click.echo(f"{source}  {date}" + (f"  Not in use, and to be imported again: {fault}" if fault else ""))
    if not held:
        click.echo("Nothing is imported.")


@import_.command()
@click.argument("source", type=click.Choice(IMPORTS))
def remove(source: str) -> None:
    """Remove an import, and bring back what it covered."""
    from webapp.sources.filling import fill

    with database() as (engine, settings):
        check_rule_folder(engine, settings)
        if source not in _held(engine):
            raise ValueError(f"{source} is not imported.")
        fill(engine, fingerprint(settings.rules_folder), settings.rules_folder, {source: None}, _progress)
    click.echo(f"Removed {source}.")
