"""The operator's commands that import, list and remove outside data."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

import click

from webapp.cli.database import database
from webapp.sources.archives import Archive, stored_archives, with_import
from webapp.sources.build import rebuild
from webapp.sources.credits import IMPORT_CREDITS
from webapp.sources.importing import files
from webapp.sources.importing.sources import SOURCES
from webapp.sources.importing.working_catalogue import ImportReport
from webapp.sources.startup import check_rule_folder, fingerprint

_EXAMPLES = 3


@click.group(name="import", short_help="Import Legends, 10th edition, newer codexes and rule wording.")
def import_() -> None:
    """Import Legends, 10th edition datasheets, newer codexes and the rules' wording."""


def progress(step: str) -> None:
    click.echo(f"{step}...", err=True)


def report_lines(report: ImportReport, verbose: bool) -> Iterator[str]:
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
    if download == (path is not None) or (url is not None and not download):
        raise click.UsageError("Give either a folder or a zip, or --download. --url goes only with --download.")
    source = SOURCES[name]
    with database() as (engine, settings):
        check_rule_folder(engine, settings.rules_folder)
        if path is None:
            address = source.address.format(edition=edition or 11) if url is None else url
            fetched = files.downloaded(address, source.files, progress, timeout, source.optional)
        else:
            fetched = files.from_path(path, source.files, source.folder)
        progress(f"Reading {len(fetched)} files")
        export = source.read(fetched, edition, date.date().isoformat() if date else "")
        if not export.datasheets:
            reason = next((f": {skip.name}: {skip.reason}" for skip in export.skipped if skip.what == "datasheets"), "")
            raise ValueError(f"The files hold no datasheet that can be read{reason}.")
        key = f"{name}-{export.edition}"
        new, held, rule_folder = Archive.of(key, fetched, export), stored_archives(engine), settings.rules_folder
        built = rebuild(
            engine, fingerprint(rule_folder), rule_folder, lambda archives: with_import(archives, new), progress
        )
    assert built  # An edit always rebuilds.
    report = built.reports[new]
    kept = {(each.source, each.data) for each in built.archives if each is not new}
    replaced = " and ".join(each.date for each in held if (each.source, each.data) not in kept)
    click.echo(f"Imported {key} of {export.date}" + (f", in place of that of {replaced}." if replaced else "."))
    for line in report_lines(report, verbose):
        click.echo(line)
    click.echo(f"{IMPORT_CREDITS[key].line} ({IMPORT_CREDITS[key].link})")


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
        engine.connect().close()  # A database that is out of reach is not one with no imports.
        held = stored_archives(engine)
    for each in held:
        fault = f"  Not in use, and to be imported again: {each.fault}" if each.fault else ""
        click.echo(f"{each.source}  {each.date}{fault}")
    if not held:
        click.echo("Nothing is imported.")


@import_.command()
@click.argument("source", type=click.Choice(list(IMPORT_CREDITS)))
def remove(source: str) -> None:
    """Remove an import, and bring back what it covered."""
    with database() as (engine, settings):
        check_rule_folder(engine, settings.rules_folder)
        if all(each.source != source for each in stored_archives(engine)):
            raise ValueError(f"{source} is not imported.")
        rule_folder = settings.rules_folder
        rebuild(
            engine,
            fingerprint(rule_folder),
            rule_folder,
            lambda held: [a for a in held if a.source != source],
            progress,
        )
    click.echo(f"Removed {source}.")


@click.command(short_help="Take a rule folder's rules out of the catalogue.")
def drop_rules() -> None:
    """Take the rules of WOUNDROLL_RULES out of the catalogue, for every server that uses this database."""
    with database() as (engine, _):
        rebuild(engine, fingerprint(None), None, progress=progress)
    click.echo("The catalogue has no rule folder. A server that starts with WOUNDROLL_RULES brings its rules in.")
