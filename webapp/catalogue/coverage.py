"""How much of each faction's rules the book models."""

from collections import Counter
from dataclasses import dataclass, field

from webapp.catalogue.catalogue import Catalogue, per_edition
from webapp.rules.book import Rule
from webapp.rules.codex import CORE


@dataclass
class Coverage:
    id: str
    name: str
    counts: Counter[str] = field(default_factory=Counter)
    missing: list[Rule] = field(default_factory=list)
    unverified: int = 0

    @property
    def share(self) -> float:
        """Of the rules that bear on damage, the part that is modelled in whole."""
        return self.counts["modelled"] / (self.counts["modelled"] + self.counts["not_modelled"] or 1)


@per_edition
def coverage(catalogue: Catalogue, edition: int) -> list[Coverage]:
    """A current rule that the book lacks counts as not modelled. Retired rules and Combat Patrol are left out.

    An ability that datasheets share counts once.
    """
    found: dict[str, Coverage] = {}
    for rule in catalogue.every_rule(edition):
        if rule.entry.mode == "Combat Patrol" or rule.entry.retired:
            continue
        name = "Core" if rule.faction == CORE else catalogue.factions[rule.faction].name
        each = found.setdefault(rule.faction, Coverage(rule.faction, name))
        each.counts[rule.status] += 1
        each.unverified += rule.entry.unverified
        if rule.status == "not_modelled":
            each.missing.append(rule)
    return list(found.values())
