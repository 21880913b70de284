"""Reads the wh40kdc package."""

import re
from collections import defaultdict
from typing import Any

from rapidfuzz import fuzz
from wh40kdc.data.bundle import raw_data

from webapp.rules.codex import Detachment, Faction
from webapp.rules.names import slug

Plain = dict[str, Any]

SOURCE = "40kdc-data"
COMBAT_PATROL = "Combat Patrol"
_CORE = re.compile(
    r"leader|support|deep-strike|stealth|infiltrators|fights-first|hover"
    r"|(deadly-demise|feel-no-pain-\d|lone-operative|scouts|firing-deck).*"
)


def _ability(keyword: Plain) -> str:
    name, given = keyword["keyword_id"], keyword.get("parameters", {})
    if name == "anti":
        return f"Anti-{given['target_keyword']} {given['threshold']}+"
    text = f"{name} {given.get('value', '')}".strip()
    if required := given.get("required_target_keywords_any"):
        return f"{text}: {'/'.join(required)}"
    if excluded := given.get("excluded_target_keywords"):
        return f"{text}: non-{'/'.join(excluded)}"
    return text


def _profile(profile: Plain, weapon: str, alone: bool) -> Plain:
    stats, keywords = profile["stats"], profile.get("keywords", [])
    abilities = [_ability(keyword) for keyword in keywords if keyword["keyword_id"] != "hunter"]
    targets = [keyword["parameters"]["target_keyword"] for keyword in keywords if keyword["keyword_id"] == "hunter"]
    if targets := targets or (profile.get("target_restrictions") or {}).get("required_keywords_any") or []:
        abilities.append(f"Hunter: {'/'.join(targets)}")
    return {
        "name": "" if alone else re.sub(rf"(?i)^{re.escape(weapon)} ?[-–—] ?", "", profile["name"]),
        "range": None if profile["range"] == "Melee" else profile["range"],
        "attacks": stats["A"],
        "skill": stats.get("BS") or stats.get("WS"),
        "strength": stats["S"],
        "ap": stats["AP"],
        "damage": stats["D"],
        "abilities": abilities,
    }


def _stat_line(row: Plain, profiles: list[Plain]) -> Plain:
    name = slug(row.get("profile_name") or row["name"])
    line = max(profiles, key=lambda p: (slug(p["name"]) == name, fuzz.token_set_ratio(*_words(p["name"], name))))
    return {
        "move": f"{line['M']}″" if line["M"] else "-",
        "toughness": line["T"],
        "save": line["Sv"],
        "wounds": line["W"],
        "leadership": line["Ld"],
        "control": line["OC"],
        "invuln": line["invuln_sv"],
        "invuln_ranged": line.get("invuln_sv_ranged"),
        "invuln_melee": line.get("invuln_sv_melee"),
    }


def _words(*names: str) -> tuple[str, ...]:
    return tuple(slug(name).replace("-", " ") for name in names)


def _compositions(rows: list[Plain], tiers: list[Plain]) -> list[list[tuple[int, int]]]:
    found = []
    for tier in tiers or [{"models": rows}]:
        spans = defaultdict(list)
        for model in tier["models"]:
            spans[model["name"]].append((model["min"], model["max"]))
        composition = [spans[row["name"]].pop(0) if spans[row["name"]] else (0, 0) for row in rows]
        # There is a tier for each price, so a unit that costs more the second time repeats its composition.
        found += [composition] * (composition not in found)
    return found


class Package:
    def __init__(self) -> None:
        self.data = data = raw_data()
        raw_data.cache_clear()  # The package would keep its data for as long as a server runs.
        self._weapons = {(weapon["faction_id"], weapon["id"]): weapon for weapon in data["weapons"]}
        self._gear = {gear["id"]: gear["name"][0].upper() + gear["name"][1:] for gear in data["wargear"]}
        self._abilities = {(a.get("faction_id"), a["ability_id"]): a for a in data["abilities"]}
        self._any_ability = {ability["ability_id"]: ability for ability in data["abilities"]}
        self._compositions = {(each["faction_id"], each["unit_id"]): each for each in data["unit_compositions"]}
        self._options = defaultdict(list)
        for option in data["wargear_options"]:
            self._options[option["faction_id"], option["unit_id"]].append(option)
        self._leads = defaultdict(list)
        for attachment in data["leader_attachments"]:
            self._leads[attachment["leader_id"]].append(attachment)
        self._units = defaultdict(list)
        for unit in data["units"]:
            self._units[unit["id"]].append(unit)
        self.factions = {
            each["id"]: Faction(
                each["id"],
                each["name"],
                each["parent_faction_id"],
                tuple(each["keywords"]),
                tuple(each["aliases"]),
            )
            for each in data["factions"]
        }
        self.date: str = max(version["effective_date"] for version in data["game_versions"])

    def _ability_name(self, faction: str, ability: str) -> str:
        found = self._abilities.get((faction, ability)) or self._any_ability.get(ability)
        return str(found["name"]) if found else ability.replace("-", " ").title()

    def _wargear(self, unit: Plain, ids: list[str]) -> tuple[list[Plain], dict[str, str]]:
        """The unit's weapons, and a name for each of `ids` that differs wherever the wargear does."""
        weapons: dict[str, Plain] = {}
        names = {}
        for item in dict.fromkeys(ids):
            weapon = self._weapons.get((unit["faction_id"], item))
            if weapon is None:
                names[item] = self._gear.get(item) or item.replace("-", " ").capitalize()
                continue
            name = weapon["name"]
            profiles = [_profile(profile, name, len(weapon["profiles"]) == 1) for profile in weapon["profiles"]]
            namesake = weapons.get(slug(name))
            if namesake and (namesake["profiles"][0]["range"] is None) != (profiles[0]["range"] is None):
                namesake["profiles"] += profiles
            elif not namesake or namesake["profiles"] != profiles:
                name = f"{name} (2)" if namesake else name
                weapons[slug(name)] = {"name": name, "profiles": profiles}
            names[item] = name
        return list(weapons.values()), names

    def _leads_ids(self, unit: Plain) -> list[str]:
        found = []
        for attachment in self._leads[unit["id"]]:
            by_keyword = map(slug, attachment.get("eligible_bodyguard_keywords", ()))
            for bodyguard in (*attachment["eligible_bodyguard_ids"], *by_keyword):
                candidates = self._units.get(bodyguard, [])
                own = [each for each in candidates if each["faction_id"] == unit["faction_id"]]
                foreign = candidates if len(self._units[unit["id"]]) == 1 else []
                found += [f"{each['faction_id']}/{bodyguard}" for each in own or foreign]
        return list(dict.fromkeys(found))

    def _models(self, unit: Plain, rows: list[Plain], names: dict[str, str]) -> list[Plain]:
        character = "Character" in unit["keywords"]
        led = any(row.get("is_leader_model") for row in rows)
        return [
            {
                "name": row["name"],
                **_stat_line(row, unit["profiles"]),
                "character": character and (bool(row.get("is_leader_model")) or not led),
                "champion": bool(row.get("is_leader_model")) and len(rows) > 1,
                "wargear": [names[item] for item in row.get("default_weapon_ids", ())],
            }
            for row in rows
        ]

    def _datasheet(self, unit: Plain) -> Plain:
        faction = unit["faction_id"]
        composition = self._compositions.get((faction, unit["id"]))
        rows = composition["models"] if composition else [{"name": unit["profiles"][0]["name"], **unit["model_count"]}]
        options = self._options[faction, unit["id"]]
        choices = [option.get("replacement_choice") or [option["replacement"]] for option in options]
        ids = [
            *unit.get("weapon_ids", ()),
            *(item for row in rows for item in row.get("default_weapon_ids", ())),
        ]
        ids += [item for each in choices for choice in each for item in choice]
        ids += [item for option in options for item in option.get("replaces", ())]
        weapons, names = self._wargear(unit, ids)
        abilities = [self._ability_name(faction, ability) for ability in unit.get("ability_ids", ())]
        chapters = [slug(word) for word in unit["faction_keywords"] if slug(word) in self.factions]
        return {
            "id": f"{faction}/{unit['id']}",
            "name": unit["name"],
            "faction": next((each for each in chapters if self.factions[each].parent == faction), faction),
            "keywords": unit["keywords"],
            "faction_keywords": unit["faction_keywords"],
            "models": self._models(unit, rows, names),
            "compositions": _compositions(rows, composition.get("tiers", []) if composition else []),
            "weapons": weapons,
            "gear": [name for item, name in names.items() if (faction, item) not in self._weapons],
            "options": [
                {
                    "choices": [[names[item] for item in choice] for choice in each],
                    "replaces": [names[item] for item in option.get("replaces", ())],
                    "model": option["model_constraint"].get("model_name", ""),
                    "per_models": option["model_constraint"].get("per_n_models"),
                    "most": option["model_constraint"].get("max_count"),
                }
                for option, each in zip(options, choices, strict=True)
            ],
            "points": [
                {
                    "models": price.get("models_max") or price["models"],
                    "cost": price["cost"],
                    "first": price.get("unit_count_min") or 1,
                    "last": price.get("unit_count_max"),
                }
                for price in unit.get("points", ())
            ],
            "wargear_points": [(each["item_id"], each["cost"]) for each in unit.get("wargear_costs", ())],
            "core": [name for name in abilities if _CORE.fullmatch(slug(name))],
            "abilities": [name for name in abilities if not _CORE.fullmatch(slug(name))],
            "role": unit.get("attachment_role"),
            "leads": self._leads_ids(unit),
            "gains": [
                (
                    each.get("required_detachment_id") or slug(each["required_faction_keyword"]),
                    each["keyword"],
                )
                for each in unit.get("conditional_keywords", ())
            ],
            "transport": unit.get("transport_capacity", {}).get("capacity", 0),
            "mode": COMBAT_PATROL if unit.get("game_modes") == ["combat-patrol"] else "",
            "source": SOURCE,
            "date": self.date,
        }

    def datasheets(self) -> dict[str, Plain]:
        return {sheet["id"]: sheet for sheet in map(self._datasheet, self.data["units"])}

    def detachments(self) -> dict[tuple[str, str], Detachment]:
        """By family and id."""
        found: dict[tuple[str, str], Detachment] = {}
        for each in self.data["detachments"]:
            if each.get("game_modes") == ["combat-patrol"]:
                continue
            key = self.factions[each["faction_id"]].family, slug(each["name"])
            factions = (*(found[key].factions if key in found else ()), each["faction_id"])
            found[key] = Detachment(key[1], each["name"], each["detachment_points"] or 0, factions=factions)
        return found
