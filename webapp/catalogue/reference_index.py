"""Which units have each keyword, and search over units, factions, detachments, rules, keywords and the glossary."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from rapidfuzz import fuzz, process

from webapp.catalogue.catalogue import Catalogue, per_edition
from webapp.catalogue.glossary import glossary
from webapp.catalogue.search import Listing
from webapp.rules.codex import CORE
from webapp.rules.names import slug
from webapp.rules.units.datasheet import Datasheet

MAX_FOUND = 20
"""In each category."""

ROLES = ("Epic Hero", "Character", "Battleline", "Dedicated Transport", "Fortification", "Infantry", "Mounted",
         "Beast", "Swarm", "Monster", "Vehicle")  # fmt: skip

PageKind = Literal["faction", "detachment", "unit", "keyword", "glossary", "core"]


class Keyword(NamedTuple):
    name: str
    units: list[Listing]
    gained: list[tuple[Listing, str]]
    """Units that have it only in some detachment or army, with its id."""


class SearchResult(NamedTuple):
    """`page` and `id` say which page has it, and `anchor` where on that page."""

    name: str
    about: str
    page: PageKind
    id: str
    anchor: str = ""


def printed_keywords(sheet: Datasheet) -> list[str]:
    """A datasheet's name is one of its keywords (02.01.01)."""
    personal = (word for model in sheet.models for word in (*model.keywords, *["Character"] * model.character))
    unique: dict[str, str] = {}
    for word in (*sheet.keywords, *personal, sheet.name):
        unique.setdefault(slug(word), word)
    return [word for key, word in unique.items() if key]


def role_of(sheet: Datasheet) -> str:
    held = set(map(slug, printed_keywords(sheet)))
    return sheet.mode or next((role for role in ROLES if {slug(role), slug(f"{role}s")} & held), "Other")


class UnitSummary(NamedTuple):
    role: str
    points: int | None


class Index(NamedTuple):
    keywords: dict[str, Keyword]
    summaries: dict[str, UnitSummary]


@per_edition
def index(catalogue: Catalogue, edition: int) -> Index:
    found = Index({}, {})
    for listing in catalogue.units(edition).listings:
        sheet = catalogue.datasheet(listing.id, edition)
        found.summaries[listing.id] = UnitSummary(role_of(sheet), sheet.cost(sheet.sizes[0]))
        for key, word in {slug(word): word for word in (*sheet.faction_keywords, *printed_keywords(sheet))}.items():
            found.keywords.setdefault(key, Keyword(word, [], [])).units.append(listing)
        for where, word in sheet.gains:
            found.keywords.setdefault(slug(word), Keyword(word, [], [])).gained.append((listing, where))
    return found


def by_role(catalogue: Catalogue, listings: Iterable[Listing], edition: int) -> dict[str, list[Listing]]:
    summaries = index(catalogue, edition).summaries
    found: dict[str, list[Listing]] = {role: [] for role in (*ROLES, "Other")}
    for listing in listings:
        found.setdefault(summaries[listing.id].role, []).append(listing)
    return {role: members for role, members in found.items() if members}


def _rule_results(catalogue: Catalogue, edition: int) -> Iterator[tuple[str, SearchResult]]:
    units, seen = catalogue.units(edition), set()
    for rule in catalogue.every_rule(edition):
        faction = catalogue.factions.get(rule.faction)
        page: PageKind
        if rule.entry.retired:
            continue
        if faction is None:
            page, key = "core", CORE
        elif rule.datasheets:
            owners = [listing for name in sorted(rule.datasheets) for listing in units.named(name, faction)]
            if not owners:
                continue
            page, key = "unit", next((each for each in owners if slug(each.name) == rule.group_slug), owners[0]).id
        elif rule.group_slug == "army":
            page, key = "faction", faction.id
        else:
            page, key = "detachment", f"{faction.id}/{rule.group_slug}"
            if key not in seen:
                seen.add(key)
                yield "Detachments", SearchResult(rule.group, faction.name, page, key)
        whose = (
            rule.entry.kind.capitalize(),
            "" if page == "faction" else rule.group,
            faction.name if faction else "",
        )
        about = " · ".join(filter(None, whose))
        for name in (rule.name, *(f"{rule.name}: {option}" for option in rule.entry.options if faction)):
            yield "Rules", SearchResult(name, about, page, key, slug(rule.id))


def _everything(catalogue: Catalogue, edition: int) -> Iterator[tuple[str, SearchResult, Iterable[str]]]:
    """(category, result, other names) for everything but units, which have their own search."""
    for term in glossary(edition).values():
        yield "Glossary", SearchResult(term.name, term.text, "glossary", "", term.id), term.also
    for faction in catalogue.factions.values():
        yield "Factions", SearchResult(faction.name, ", ".join(faction.aliases), "faction", faction.id), faction.aliases
    for category, result in _rule_results(catalogue, edition):
        yield category, result, ()
    for key, keyword in index(catalogue, edition).keywords.items():
        if (count := len(keyword.units) + len(keyword.gained)) > sum(slug(u.name) == key for u in keyword.units):
            yield "Keywords", SearchResult(keyword.name, f"{count} unit{'s' * (count > 1)}", "keyword", key), ()


@per_edition
def _searchable(catalogue: Catalogue, edition: int) -> dict[str, tuple[list[str], list[SearchResult]]]:
    """By category: the text that is searched for each result, and the results."""
    found: dict[str, tuple[list[str], list[SearchResult]]] = defaultdict(lambda: ([], []))
    for category, result, also in _everything(catalogue, edition):
        found[category][0].append(slug(" ".join((result.name, *also))))
        found[category][1].append(result)
    return dict(found)


def _matches(typed: str, texts: list[str]) -> list[tuple[float, int]]:
    """(score, index), best first: the whole name, then its start, the starts of its words, and last a near miss."""
    joined, words = typed.replace("-", ""), [f"-{word}" for word in typed.split("-")[:8]]
    near = process.extract(typed, texts, scorer=fuzz.ratio, score_cutoff=80, limit=MAX_FOUND)
    scores = {place: score / 100 for _, score, place in near}
    for place, text in enumerate(texts):
        if (bare := text.replace("-", "")).startswith(joined):
            scores[place] = 2 + (bare == joined)
        elif all(word in f"-{text}" for word in words):
            scores[place] = 1.5
    return sorted(((score, place) for place, score in scores.items()), key=lambda m: (-m[0], len(texts[m[1]])))


def search(catalogue: Catalogue, text: str, edition: int) -> dict[str, list[SearchResult]]:
    """By category, the one with the best match first. Each holds one more than MAX_FOUND if it was cut short."""
    typed = slug(text)
    if not typed:
        return {}
    found, best = {}, {}
    if listings := catalogue.units(edition).search(text, None, MAX_FOUND + 1):
        found["Units"] = [
            SearchResult(
                each.name, " · ".join(filter(None, (catalogue.factions[each.faction].name, each.mode))), "unit", each.id
            )
            for each in listings
        ]
        best["Units"] = max((score for score, _ in _matches(typed, [slug(each.name) for each in listings])), default=0)
    for category, (texts, results) in _searchable(catalogue, edition).items():
        if matches := _matches(typed, texts):
            found[category], best[category] = [results[place] for _, place in matches[: MAX_FOUND + 1]], matches[0][0]
    return dict(sorted(found.items(), key=lambda pair: -best[pair[0]]))
