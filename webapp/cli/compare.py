"""The maintainer's command that lists how a Game Datacards folder differs from what is built in."""

from collections import Counter
from itertools import groupby
from pathlib import Path

import click

from webapp.sources import built_in, comparing
from webapp.sources.datacards import FACTIONS, read_folder


@click.command(short_help="Compare Game Datacards files with the built-in data.")
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--faction",
    "factions",
    multiple=True,
    type=click.Choice(sorted(FACTIONS.values())),
    metavar="ID",
    help="Only this faction, such as tyranids. May be repeated.",
)
@click.option(
    "--topic",
    "topics",
    multiple=True,
    type=click.Choice(comparing.TOPICS),
    metavar="TOPIC",
    help=f"Only findings of this kind: {', '.join(comparing.TOPICS)}. May be repeated.",
)
def compare(folder: Path, factions: tuple[str, ...], topics: tuple[str, ...]) -> None:
    """List how the Game Datacards files in FOLDER differ from the built-in datasheets and rule book."""
    try:
        cards = read_folder(folder, factions)
        findings = comparing.compare(built_in.built_in_contents(), cards)
    except ValueError as error:
        raise click.ClickException(str(error)) from None
    findings = [finding for finding in findings if not topics or finding.topic in topics]
    for faction, group in groupby(findings, key=lambda finding: finding.faction):
        click.echo(faction)
        for finding in group:
            click.echo(f"  {finding.subject} [{finding.topic}] {finding.text}")
    counts = Counter(finding.topic for finding in findings)
    summary = ", ".join(f"{topic} {counts[topic]}" for topic in comparing.TOPICS if counts[topic])
    click.echo(f"Factions compared: {len(cards)}. Findings: {summary or 'none'}.")
    if skipped := sorted(set(factions or FACTIONS.values()).difference(each.faction for each in cards)):
        click.echo(f"No file for: {', '.join(skipped)}.")
