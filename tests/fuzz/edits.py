"""What a tap on the matchup page may send: the page's own edits, others of every kind, and broken ones."""

from tests.fuzz import matchups, mutating, parsers
from webapp.matchup.model import PlainModel, PlainWeapon
from webapp.rules.notation.states import SITUATIONS, STATES
from webapp.views.taps import ADVICE_TABS, TABS

_TABS = (*TABS, *ADVICE_TABS)
_VERBS = ("on", "off", "set", "shoot", "swap", "pick", "show", "remove", "earlier", "cover", "add", "drop", "reset")
_SQUAD_KEYS = ("", ".rules", ".rules.exchange", ".size", ".left", ".lost", ".wargear.choppa", ".profiles.choppa")
_SIDE_KEYS = (".state", ".off", ".left_out", ".faction", ".detachments.0", ".detachments.9", ".own", ".keywords")
_SIDE_KEYS += (".mod.hit", ".mod.stealth", ".mod.abilities", ".passenger.0", ".guns.orks/boyz.slugga", ".leadership")
_TYPED = (
    *(f"a.weapon.{place}.{column}" for place in (0, 7) for column in PlainWeapon.model_fields),
    *(f"d.model.{place}.{column}" for place in (0, 7) for column in PlainModel.model_fields),
)
_KEYS = (
    [side + role + key for side in "ad" for role in ("", ".leader", ".support") for key in _SQUAD_KEYS],
    [side + key for side in "ad" for key in _SIDE_KEYS],
    ("", "0", "1", "9", "12", "more", "situation", "exchange", "edition", "charge", "first", "goal", "phase", "cp.a"),
    _TYPED,
    parsers.LINK_KEYS,
)
_VALUES = (
    ("", "0", "1", "2", "10", "yes", "fight", "slay-2", "orks", "core/smokescreen", "core/fire-overwatch"),
    (*SITUATIONS, *STATES),
    (*matchups.DICE, *matchups.ABILITIES),
)


def _any_edit(rng, catalogue, offered):
    unit, kind = rng.choice(catalogue.units(11).listings).id, rng.random()
    value = rng.choice((unit, mutating.scrap(rng), matchups.any_line(rng), *map(rng.choice, _VALUES * 2)))
    if offered and kind < 0.5:
        edit = rng.choice(rng.choice(offered))
        return edit if rng.random() < 0.8 else f"{edit.partition('=')[0]}={value}"
    if kind < 0.6:
        return rng.choice(("swap", f"tab:{rng.choice(_TABS)}", f"pick:{rng.choice(('a', 'd', 'more'))}={unit}"))
    verb = rng.choice((*_VERBS, *["set"] * 8, "on", "on", "tab"))
    return f"{f'{unit}@' * (rng.random() < 0.1)}{verb}:{rng.choice(rng.choice(_KEYS))}={value}"


def _now_and_then(rng, sound):
    return mutating.text(rng, sound) if rng.random() < 0.15 else sound


def any_edits(rng, catalogue, offered):
    """As `do`, as `typed`, or as a form's field. `offered` has a list of edits for each control of the last page."""
    for _ in range(rng.choice((1, 2, 4, 12))):
        edit = _now_and_then(rng, _any_edit(rng, catalogue, offered))
        name, _, value = edit.partition("=")
        yield rng.choice((("do", edit), ("do", edit), ("do", edit), ("typed", edit), (f"{name}=x", value)))


def any_view(rng, rows):
    """Which parts of the page are wanted. `rows` is what the last page said."""
    shaken = " ".join(mutating.shaken(rng, rows.split() or ["shoot:6"]))
    asked = {"tab": rng.choice(_TABS), "rows": rng.choice((rows, shaken)), "columns": rng.choice("123")}
    asked |= {"part": rng.choice(("first", "first", "rest")), "faction": "orks"}
    return [(key, _now_and_then(rng, text)) for key, text in asked.items() if rng.random() < 0.6]
