"""One matchup, spelled both as a request to the product and as a game for the reference."""

from collections import Counter
from dataclasses import dataclass

from pytest import approx  # noqa: PT013

from tests.engine.effects import EFFECTS
from tests.reference import Matchup, Model, Weapon, activate, every_outcome

LEADER = {"toughness": 5, "save": 3, "wounds": 3, "character": True}


def with_needs(effects):
    """The effects, each after those that it needs, and none twice."""
    found = {}
    for effect in effects:
        effect = EFFECTS[effect] if isinstance(effect, str) else effect
        found |= {id(each): each for each in (*with_needs(effect.needs), effect)}
    return list(found.values())


@dataclass
class Game:
    request: dict
    matchup: Matchup
    start: tuple

    def exactly(self):
        return every_outcome(activate, self.matchup, self.start)

    def pmfs(self, chances):
        """Of wounds lost and of models slain."""
        lost, slain = Counter(), Counter()
        for left, chance in chances.items():
            lost[sum(self.start) - sum(left)] += chance
            slain[left.count(0)] += chance
        return [lost[n] for n in range(sum(self.start) + 1)], [slain[n] for n in range(len(self.start) + 1)]

    def check(self, odds):
        """The product agrees with every sequence of dice."""
        answer, (chances, means) = odds(**self.request), self.exactly()
        lost, slain = self.pmfs(chances)
        assert answer["wounds_lost"]["pmf"] == approx(lost, abs=1e-9), self.request
        assert answer["models_slain"]["pmf"] == approx(slain, abs=1e-9), self.request
        assert answer["destroyed"] == approx(lost[-1], abs=1e-9), self.request
        assert answer["wasted_damage"] == approx(means["wasted"], abs=1e-9), self.request
        weapons = [weapon["means"] for weapon in answer["weapons"] if weapon["rolls"]]
        for ours, theirs in (("attacks", "attacks"), ("hits", "hits"), ("wounds", "wounds"), ("unsaved", "through")):
            assert sum(each[theirs] for each in weapons) == approx(means[ours], abs=1e-9), (ours, self.request)
        if answer["parts"]:
            models = self.matchup.models
            parts = [[place] for place, model in enumerate(models) if model.character]
            bodyguard = [place for place, model in enumerate(models) if not model.character]
            dead = [
                sum(chance for left, chance in chances.items() if not any(left[place] for place in part))
                for part in ([bodyguard] if bodyguard else []) + parts
            ]
            assert [part["destroyed"] for part in answer["parts"]] == approx(dead, abs=1e-9), self.request
        return chances


def game(edition, weapons, models, effects=()):
    """`weapons` and `models` are plain profiles, as in a request. The effects' needs are not added."""
    weapons, models = [{"abilities": [], **weapon} for weapon in weapons], [dict(model) for model in models]
    sides = {side: {"own_rule": [], "modifiers": {}} for side in ("attacker", "defender")}
    choices = {"weapon_order": "listed", "lethal_hits": "always"}
    rules, manual = [], {}
    for effect in effects:
        weapons[0] |= effect.weapon
        weapons[0]["abilities"] = weapons[0]["abilities"] + [effect.ability] * bool(effect.ability)
        models[0] |= effect.model
        if effect.leader:
            models += [] if models[-1].get("character") else [dict(LEADER)]
            models[-1] |= effect.leader
        choices |= effect.choices
        for side, given in sides.items():
            given["own_rule"] += filter(None, [getattr(effect, side)])
            for name, value in effect.modifiers.get(side, {}).items():
                given["modifiers"][name], manual[side, name] = value, effect.rules
        rules += () if effect.modifiers else effect.rules
    for model in models:
        model["wounds_lost"] = min(model.get("wounds_lost", 0), model["wounds"] - 1)
    melee, big = any(effect.melee for effect in effects), any(effect.big_attacker for effect in effects)
    situation = {effect.situation for effect in effects if effect.situation}
    situation -= {"overwatch", "half-range", "beyond-12"} if melee else set()
    keywords = [word for effect in effects for word in effect.keywords] or ["Infantry"]
    request = {
        "edition": edition,
        "phase": "fight" if melee else "shooting",
        "situation": sorted(situation),
        "attacker": {"weapons": weapons, "keywords": ["Monster"] * big, **sides["attacker"]},
        "defender": {"models": [{"leadership": 7, **m} for m in models], "keywords": keywords, **sides["defender"]},
        "choices": choices,
    }
    each_model, start = [], []
    for model in models:
        count, lost = model.get("count", 1), model["wounds_lost"]
        each_model += [Model(**{k: v for k, v in model.items() if k not in ("count", "wounds_lost")})] * count
        start += [model["wounds"] - lost] + [model["wounds"]] * (count - 1)
    matchup = Matchup(
        edition,
        tuple(Weapon(**weapon | {"abilities": tuple(weapon["abilities"])}) for weapon in weapons),
        tuple(each_model),
        (*rules, *(rule for given in manual.values() for rule in given)),
        frozenset(situation),
        melee,
        frozenset(map(str.lower, keywords)),
        big,
        choices["lethal_hits"] == "always",
        choices.get("precision", True),
        *map(choices.get, ("reduce_devastating", "fixed_toughness", "zero_damage_is_final")),
    )
    return Game(request, matchup, tuple(start))
