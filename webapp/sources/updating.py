"""Fetches Wahapedia's 11th edition export, and judges whether it is safe to use."""

from collections.abc import Iterator, Sequence

from webapp.catalogue.contents import Contents
from webapp.sources.archives import Archive
from webapp.sources.facts import facts_of
from webapp.sources.importing import files, wahapedia
from webapp.sources.importing.export import Export
from webapp.sources.importing.sources import SOURCES

SOURCE = "wahapedia-11"
ADDRESSES = (
    SOURCES["wahapedia"].address.format(edition=11),
    "https://raw.githubusercontent.com/N041M/grimstat-wahapedia/main/wh40k-11e",
)
MOST_LOST = 0.1
"""A new codex replaces one faction, which is at most a twentieth of what is counted. A broken export loses more."""

_STAMP = "Last_update.csv"


def _fetched(address: str, stored: Archive | None, progress: files.Progress, silence: float) -> Archive | None:
    source = SOURCES["wahapedia"]
    stamp = files.downloaded(address, [_STAMP], progress, silence)[_STAMP]
    if stored and not stored.fault and (stored.files.get(_STAMP) == stamp or stored.date > wahapedia.date_of(stamp)):
        return None
    fetched = files.downloaded(address, source.files, progress, silence, source.optional)
    progress(f"Reading {len(fetched)} files")
    return Archive.of(SOURCE, fetched, source.read(fetched, 11, ""))


def fetch(addresses: Sequence[str], stored: Archive | None, progress: files.Progress, silence: float) -> Archive | None:
    """From the first address that works. None if it has nothing newer than `stored`."""
    for address in addresses[:-1]:
        try:
            return _fetched(address, stored, progress, silence)
        except ValueError as error:
            progress(f"{error} Trying the mirror")
    return _fetched(addresses[-1], stored, progress, silence)


def _counts(contents: Contents) -> dict[str, int]:
    sheets = [sheet for (edition, _), sheet in contents.datasheets.items() if edition == 11 and not sheet.mode]
    rules = [rule for (edition, _, _), rule in contents.rules.items() if edition == 11 and not rule.entry.retired]
    return {
        "datasheets": len(sheets),
        "armed datasheets": sum(any(model.wargear for model in sheet.models) for sheet in sheets if sheet.weapons),
        "datasheets with points": sum(bool(sheet.points) for sheet in sheets),
        "modelled rules": sum(rule.status == "modelled" for rule in rules),
    }


def refuse_losses(before: Contents, after: Contents, export: Export) -> None:
    """Raises ValueError if the export is cut short, or would take away or break much of the catalogue."""
    had, has = _counts(before), _counts(after)
    has["datasheets"] = min(has["datasheets"], sum(not sheet.mode for sheet in export.datasheets))
    for what, count in had.items():
        if has[what] < (1 - MOST_LOST) * count:
            raise ValueError(
                f"The export of {export.date} is refused: it gives {has[what]:,} {what}, where there are now "
                f"{count:,}. If that is right, run: woundroll import wahapedia --download"
            )


def _comparable(contents: Contents) -> dict[str, dict[object, tuple[str, object]]]:
    """By category and key: the name and the contents of everything that is not retired."""
    return {
        "Datasheets": {
            key: (sheet.name, facts_of(sheet)) for key, sheet in contents.datasheets.items() if sheet.offered
        },
        "Detachments": {key: (each.name, each) for key, each in contents.detachments.items() if not each.retired},
        "Rules": {key: (rule.name, rule.entry) for key, rule in contents.rules.items() if not rule.entry.retired},
    }


def changes(before: Contents, after: Contents) -> Iterator[tuple[str, str, list[str]]]:
    """(category, "added", "changed" or "retired", names) for whatever differs."""
    old_facts = _comparable(before)
    for category, new in _comparable(after).items():
        old = old_facts[category]
        outcomes = {
            "added": [name for key, (name, _) in new.items() if key not in old],
            "changed": [each[0] for key, each in new.items() if old.get(key, each) != each],
            "retired": [name for key, (name, _) in old.items() if key not in new],
        }
        yield from ((category, outcome, sorted(names)) for outcome, names in outcomes.items() if names)
