"""Finds real datasheets that a rule of the book can reach, with whatever other rules they need for that."""

from collections import defaultdict
from functools import cache
from itertools import chain
from typing import NamedTuple

from webapp.matchup.model import ATTACHED
from webapp.rules.codex import CORE, Pick
from webapp.rules.names import slug
from webapp.rules.notation.effects import matches


class Muster(NamedTuple):
    """A datasheet and those attached to it, and the rules that give them keywords."""

    sheets: tuple
    grants: tuple


@cache
def keywords_of(sheet):
    return frozenset().union(*sheet.keywords_of.values(), (slug(keyword) for _, keyword in sheet.gains))


@cache
def model_names(sheet):
    return frozenset(slug(model.name) for model in sheet.models)


@cache
def weapon_names(weapon, profile):
    return frozenset({weapon.id, slug(f"{weapon.name} {profile.name}"), slug(weapon.name.partition(" (")[0])})


def gained_by(effects):
    return {c.stat for effect in effects for c in effect.changes if c.verb == "keyword" and c.number >= 0}


def may_hold(conditions, sheets, keywords):
    """Whether the keywords and abilities allow the conditions. Other facts are given the benefit of the doubt."""

    def holds(fact):
        if fact.name == "keywords" and fact.about.value == "unit":
            return matches(fact.keywords, keywords) != fact.negated
        if fact.name == "keywords" and fact.about.value == "model":
            return fact.negated or matches(fact.keywords, keywords.union(*map(model_names, sheets)))
        if fact.name in ("has", "carrying") and fact.about.value != "enemy" and not fact.negated:
            return any(name in s.ability_slugs or name in s.wargear_names for s in sheets for name in fact.names)
        return True

    return all(any(map(holds, condition)) for condition in conditions)


class Armoury:
    """What one faction can field in one edition. Allies come last."""

    def __init__(self, catalogue, sheets, faction_id, edition):
        self.faction = faction = catalogue.factions.get(faction_id)
        self.edition = edition
        self.codex = catalogue.codex(faction and faction.id, edition)
        kin = [s for s in sheets if not faction or catalogue.factions[s.faction].family == faction.family]
        self.own = sorted(kin, key=lambda s: (bool(s.mode), s.faction != faction_id, s.sizes[0]))
        self.allies = [sheet for sheet in sheets if sheet not in kin and not sheet.mode] if faction else []
        by_id = {sheet.id: sheet for sheet in self.own}
        self.led = [(by_id[each], leader) for leader in self.own for each in leader.leads if each in by_id]
        self.granting = defaultdict(list)
        for rule in self.codex.rules:
            for option, effects in {"": rule.effects, **rule.options}.items():
                for effect in effects:
                    for keyword in gained_by([effect]):
                        self.granting[keyword].append((Pick(rule, option), effect))

    def _keywords(self, sheets):
        keywords = frozenset().union(*map(keywords_of, sheets))
        chapter = self.faction and self.faction.parent == sheets[0].faction
        return keywords | {slug(self.faction.name)} if chapter else keywords

    def _granted(self, sheets, keywords, wanted):
        for keyword in sorted(wanted - keywords):
            for pick, effect in self.granting.get(keyword, ()):
                rule = pick.rule
                near = not rule.datasheets or rule.entry.support or any(s.slug in rule.datasheets for s in sheets)
                if near and may_hold((*rule.who, *rule.bearer, *effect.conditions), sheets, keywords):
                    yield keyword, pick
                    break

    def _listed(self, parts, allied):
        if parts > 2:
            return [(*pair, third) for pair in self.led for unit, third in self.led if unit is pair[0]]
        alone = parts == 1
        return chain(zip(self.own if alone else ()), self.led, zip(self.allies if alone and allied else ()))

    def _units(self, parts, allied):
        """(datasheets, whether other rules may give them keywords), the plainest first."""
        for granting in (False, True):
            yield from ((sheets, granting) for sheets in self._listed(parts, allied))
        # A rule may let a character join a unit that its datasheet does not list.
        characters = [sheet for sheet in self.own if "character" in keywords_of(sheet)] if parts <= 2 else []
        for units in (self.own, self.allies):
            yield from (((unit, leader), False) for leader in characters for unit in units if unit is not leader)

    def musters(self, rules, conditions=(), parts=1):
        """The units of that many datasheets or more that may have those rules and meet the conditions."""
        needs = (*conditions, *(condition for rule in rules for condition in rule.who))
        borne = [rule for rule in rules if rule.entry.kind == "enhancement" and not rule.entry.support]
        owners = [rule.datasheets for rule in rules if rule.datasheets and not rule.entry.support]
        asked = (*needs, *(condition for rule in borne for condition in rule.bearer))
        wanted = {w for c in asked for fact in c if not fact.negated for words in fact.keywords for w in words}

        for sheets, granting in self._units(parts, allied=not owners):
            if owners and not all(any(sheet.slug in names for sheet in sheets) for names in owners):
                continue
            keywords = self._keywords(sheets)
            grants = dict(self._granted(sheets, keywords, wanted | {"character"})) if granting else {}
            if (granting and not grants) or not may_hold(needs, sheets, keywords.union(grants)):
                continue
            bearer = self._keywords(sheets[-1:]).union(grants)
            eligible = "character" in bearer and "epic-hero" not in bearer
            if all(may_hold(rule.bearer, sheets, bearer) and (rule.entry.upgrade or eligible) for rule in borne):
                yield Muster(sheets, tuple(grants.values()))

    def side(self, muster, picks, rule):
        """The request for that unit, in the detachments that its rules come from."""
        picks = [*muster.grants, *picks]
        groups = [each.group_slug for each in (rule, *(pick.rule for pick in picks)) if not each.datasheets]
        lines = " ".join(map(str, (rule.entry, *(pick.rule.entry for pick in picks))))
        groups += [where for where, keyword in muster.sheets[0].gains if keyword in lines]
        side = {
            "unit": muster.sheets[0].id,
            "faction": self.faction and self.faction.id,
            "detachments": [each for each in dict.fromkeys(groups) if each in self.codex.detachments][:6],
            "rules": [pick.id for pick in picks],
        }
        return side | {role: {"unit": sheet.id} for role, sheet in zip(ATTACHED, muster.sheets[1:], strict=False)}


def armouries(catalogue, edition):
    """Each book's armoury, with the entries that its file holds for that edition."""
    listings = catalogue.units(edition).listings
    sheets = [catalogue.datasheet(listing.id, edition) for listing in listings]
    for faction in (CORE, *catalogue.factions):
        armoury = Armoury(catalogue, sheets, faction, edition)
        yield armoury, [rule for rule in armoury.codex.rules if rule.faction == faction]
