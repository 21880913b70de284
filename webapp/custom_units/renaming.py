"""Carries a weapon's or a model's new name into the notation, rules and wargear options that use the old one."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from webapp.rules.book import Rule
from webapp.rules.names import slug
from webapp.rules.units.datasheet import WargearOption

_NAMING = re.compile(
    r"\b(weapon |carrying (?:\d )?|per |models |(?<!against )contains )([A-Z0-9À-Þ][^:,]*?)(?= or | \(at most|[:,]|$)"
)


def _in_notation(name: str) -> str:
    """Notation needs a capital first, and gives punctuation and “or” a meaning. The result has the same slug."""
    name = re.sub(r"^\W+", "", " ".join(re.sub("[,:/+]", " ", name).split())).replace(" or ", " Or ")
    return name[:1].upper() + name[1:]


def new_names(rows: Iterable[tuple[str, str]]) -> dict[str, str]:
    """From each row's (original name, name). The first of a weapon's profiles decides."""
    return {slug(old): new for old, new in reversed(list(rows)) if old}


@dataclass(frozen=True)
class Renames:
    """New names, by the slugs of the old ones."""

    weapons: dict[str, str]
    models: dict[str, str]
    keywords: frozenset[str]
    """The unit's own. A line that names one of them means the keyword, though a model has that name too."""

    def weapon(self, name: str) -> str:
        return self.weapons.get(slug(name), name)

    def model(self, name: str) -> str:
        return self.models.get(slug(name), name)

    def line(self, text: str) -> str:
        models = {old: new for old, new in self.models.items() if old not in self.keywords}
        # An incoming attack is made with the enemy's weapon.
        by_word = {"models ": models, "contains ": models, "weapon ": {} if "incoming" in text else self.weapons}

        def renamed(found: re.Match[str]) -> str:
            names = by_word.get(found[1], self.weapons)

            def one(name: str) -> str:
                old, dash, profile = (name, "", "") if slug(name) in names else name.partition(" - ")
                return _in_notation(names[slug(old)]) + dash + profile if slug(old) in names else name

            return found[1] + "/".join(map(one, found[2].split("/")))

        return _NAMING.sub(renamed, text)

    def rule(self, rule: Rule) -> Rule:
        """The same object if it uses no old name. A wargear rule is named after its wargear."""
        entry = rule.entry.model_copy(
            update={
                "effects": list(map(self.line, rule.entry.effects)),
                "exchange": list(map(self.line, rule.entry.exchange)),
                "options": {name: list(map(self.line, lines)) for name, lines in rule.entry.options.items()},
            }
        )
        name = self.weapons.get(rule.slug, rule.name) if entry.kind == "wargear" else rule.name
        return rule if (name, entry) == (rule.name, rule.entry) else replace(rule, name=name, entry=entry)

    def option(self, option: WargearOption) -> WargearOption:
        choices = tuple(tuple(map(self.weapon, choice)) for choice in option.choices)
        replaces = tuple(map(self.weapon, option.replaces))
        return replace(option, choices=choices, replaces=replaces, model=self.model(option.model))
