"""Matchups that each press on another part of the cost: the engine's arrays, its searches, or the rules."""

from itertools import cycle, islice

from webapp.matchup.field_types import MAX_DEFENDING_WOUNDS
from webapp.matchup.model import MAX_ATTACK_DICE, MAX_MODEL_GROUPS, MAX_WEAPONS

ORDINARY = ["Sustained Hits 1", "Lethal Hits", "Devastating Wounds", "Precision"]
GATES = [f"on roll {face}+: +1 strength" for face in range(2, 7)]
ENEMY_GATES = [f"incoming, on roll {face}+: -1 ap" for face in range(2, 7)]
RISING = ["fights on death on 4+", "reanimate 6D6 wounds", "heal 6D6 wounds", "return 6D6 models", "heal 6D6 wounds"]
HARDY = ["+2 attacks", "feel no pain 2+", "+2 wounds"]
POOL = "2D6 mortal wounds per 2+ on 99 dice"


def gun(count, *abilities, **more):
    return {"count": count, "attacks": 1, "skill": 3, "strength": 5, "damage": 1, "abilities": list(abilities), **more}


def models(count, wounds, save=3, toughness=4, **more):
    return {"count": count, "toughness": toughness, "save": save, "wounds": wounds, **more}


def plain(weapons, defenders, own_rule=(), enemy_rule=(), **more):
    army = {"faction": "orks", "detachments": ["War Horde"]}
    return {
        "attacker": {"weapons": weapons, "own_rule": list(own_rule), **army},
        "defender": {"models": defenders, "own_rule": list(enemy_rule), "keywords": ["Infantry"], **army},
        **more,
    }


def motley(wounds):
    kinds = zip(range(MAX_MODEL_GROUPS), cycle(range(2, 8)), cycle(range(3, 13)))
    return [models(1, wounds, save, toughness, feel_no_pain=2 + at % 4) for at, save, toughness in kinds]


def arsenal(copies, *abilities):
    return [gun(copies, *abilities, strength=3 + at % 9, ap=-(at % 4), damage=1 + at) for at in range(MAX_WEAPONS)]


def overarmed(catalogue, unit, copies, edition=11):
    """At its largest, led, with that many of everything that it may carry, and six detachments."""
    sheet = catalogue.datasheet(unit, edition)
    return {
        "unit": unit,
        "size": sheet.sizes[-1],
        "wargear": dict.fromkeys(sheet.wargear_names, copies),
        "detachments": list(islice(catalogue.codex(sheet.faction, edition).detachments, 6)),
        **{leader.role: {"unit": leader.id} for leader in catalogue.leaders(unit, edition) if leader.role},
    }


def dearest_matchups(catalogue):
    leader = models(1, 6, 2, 5, character=True, invuln=4, feel_no_pain=4)
    horde = [models(50, 3, feel_no_pain=5), models(48, 3, 5, feel_no_pain=5), leader]
    sure = ["always hits", "always wounds"]

    def led(copies, own_rule=(), enemy_rule=(), **more):
        return {
            "attacker": {**overarmed(catalogue, "adeptus-astartes/tactical-squad", copies), "own_rule": list(own_rule)},
            "defender": {**overarmed(catalogue, "orks/boyz", copies), "own_rule": list(enemy_rule)},
            **more,
        }

    return {
        "600 dice at 300 wounds": plain([gun(600, *ORDINARY, ap=-1, damage="D3")], horde),
        "most dice at most wounds": plain(
            [gun(MAX_ATTACK_DICE, *ORDINARY[:3], damage="D6")], [models(MAX_DEFENDING_WOUNDS, 1)], ["re-roll one hit"]
        ),
        "most dice at six saves": plain([gun(MAX_ATTACK_DICE)], motley(3), sure),
        "1,300 dice at six saves": plain([gun(1300)], motley(3), sure),
        "a flood of extra hits": plain(
            [gun(900, "Sustained Hits 12")], [models(1, 1, 2), models(1, 1, 7)], ["hits are critical on 2+", sure[1]]
        ),
        "most weapons, in any order": plain(arsenal(66, "Sustained Hits 2"), [models(48, 2, 7)], sure[1:]),
        "most weapons at most models": plain(arsenal(3, *ORDINARY[:3]), motley(2), ["re-roll hits"]),
        "deferred wounds in 10th": plain(arsenal(75, *ORDINARY[:3])[:3], [models(40, 3)], edition=10),
        "most ways for rolls to fall": plain(arsenal(2)[:12], motley(2)[:6], GATES, ENEMY_GATES),
        "pools of mortal wounds": plain([gun(10)], [models(100, 3)], [*[POOL] * 6, *GATES], ENEMY_GATES),
        "a pool for each hit": plain(arsenal(1), motley(1), [*[f"on hit: {POOL}"] * 6, *GATES], ENEMY_GATES),
        "too much wargear": led(200),
        "most wargear": led(15),
        "led squads that take hazards": led(8, [*HARDY, "hazardous"], HARDY, phase="fight"),
        "led squads with rolls": led(3, GATES, ENEMY_GATES),
        "led squads that fight on": led(3, RISING, RISING, phase="fight"),
        "a pool with a price": led(
            1,
            [f"if charged: {POOL}", "suffers 6 mortal wounds per 1-3 in its pool"],
            phase="fight",
            situation=["charged"],
        ),
    }
