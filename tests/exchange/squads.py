"""Small real units, as requests and as the reference's squads."""

from functools import cache

from tests.reference import Model, Weapon
from tests.reference.exchange import Squad
from webapp.matchup.calculator import Calculator
from webapp.matchup.model import read_matchup
from webapp.rules.units.loadout import default_models


def unit(name, faction="Tyranids", **more):
    return {"faction": faction, "unit": name, **more}


def marines(name, **more):
    return unit(name, "Adeptus Astartes", **more)


GAUNTS = unit("Termagants", models_left=6, detachments=["Invasion Fleet"])
CHOPPERS = marines("Assault Intercessor Squad", models_left=2, wargear={"Astartes chainsword": 2})
FEX = unit("Screamer-Killer", wounds_lost=7, detachments=["Crusher Stampede"])
KANS = unit("Killa Kans", "Orks", models_left=2, wounds_lost=4, wargear={"Kan klaw": 2})
PLASMA = marines(
    "Hellblaster Squad",
    models_left=3,
    wargear={"Plasma incinerator": 3},
    profiles={"Plasma incinerator": "supercharge"},
)
LICTOR = unit("Lictor", wounds_lost=3)


def having(side, *rules, **more):
    return {**side, "rules": list(rules), **more}


@cache
def weapon_of(profile):
    abilities = tuple(str(ability).lower() for ability in profile.abilities)
    return Weapon(
        str(profile.attacks), profile.skill, str(profile.strength), profile.ap, str(profile.damage), abilities
    )


def squad_of(resolved, told):
    """The unit's printed stat lines, with its earlier casualties on no wounds."""
    (part,) = resolved.army.unit.parts
    sheet, living = (
        part.sheet,
        [model_group for model_group in resolved.army.unit.model_groups for _ in range(model_group.models)],
    )
    gone = default_models(sheet, part.size)[: part.size - len(living)]

    def weapons(model, melee):
        profiles = (
            p for item in model.wargear if item in sheet.weapon_by_id for p in sheet.weapon_by_id[item].profiles
        )
        return tuple(weapon_of(p) for p in profiles if p.melee == melee and p.name.lower() in ("", "supercharge"))

    everyone = [*gone, *living]
    return Squad(
        models=tuple(Model(m.kind.toughness, m.kind.save, m.kind.wounds, m.kind.invuln) for m in everyone),
        melee=tuple(weapons(model, True) for model in everyone),
        ranged=tuple(weapons(model, False) for model in everyone),
        left=(*[0] * len(gone), *(model_group.kind.wounds - model_group.lost for model_group in living)),
        keywords=frozenset(map(str.lower, sheet.keywords)),
        leadership=min(model_group.kind.leadership for model_group in living),
        demise=next((name.split()[-1] for name in sheet.core if name.startswith("Deadly Demise")), ""),
        **told,
    )


def for_reference(catalogue, edition, side, told):
    """The request without the abilities of its datasheet and detachment, which the reference lacks, and its squad."""
    (resolved,) = (
        Calculator(catalogue)
        .prepare(read_matchup({"edition": edition, "phase": "fight", "attacker": side}))
        .sides.values()
    )
    own = [h.rule.id for h in resolved.selection.always_on if h.part or h.rule.entry.kind == "detachment"]
    return {**side, "rules_off": own}, squad_of(resolved, told)
