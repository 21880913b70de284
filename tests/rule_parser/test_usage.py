"""The timing that the reader finds, on sentences of our own and against the book."""

from dataclasses import replace

import pytest

from tests.rule_parser.pairs import corpus
from webapp.catalogue.wording import RuleWording
from webapp.rule_parser import read_wording
from webapp.rule_parser.usage import usage_fields
from webapp.rules.book import Rule, RuleEntry
from webapp.rules.timing import is_timed, timing_of

FIELDS = ("used", "until", "limit", "rounds", "marks")
BONUS = "each time a model in your unit makes an attack, add 1 to the Hit roll."


def read(kind, text, phases=()):
    entry = read_wording(RuleWording(kind, "Moths", "Flutter", text, 1, phases), frozenset({"moth-kin"}))
    timing = timing_of(Rule("", "Moths", "Flutter", entry))
    return ", ".join(map(str, timing.windows)), timing.until, entry.limit, timing


def stratagem(when, effect):
    return read("stratagem", f"WHEN: {when}. TARGET: One Moth-kin unit from your army. EFFECT: {effect}")


@pytest.mark.parametrize(
    ("when", "used"),
    [
        ("Your opponent’s Shooting phase or the Fight phase, just after the lamp is lit", "opponent shooting, fight"),
        ("Your opponent’s Movement or Charge phase", "opponent movement, opponent charge"),
        ("Your Movement/Charge phase, when a moth stirs", "own movement, own charge"),
        ("Your Shooting phase, or the Fight phase", "own shooting, fight"),
        ("Your Shooting phase when a moth that slept through the Fight phase wakes", "own shooting"),
        ("The Reinforcements step of your Movement phase", "own movement"),
        ("End of your opponent’s turn", "opponent fight"),
        ("Any phase", "any"),
    ],
)
def test_when_a_stratagem_is_used(when, used):
    assert stratagem(when, "Your unit hums.")[0] == used


@pytest.mark.parametrize(
    ("phrase", "until"),
    [
        ("the end of the phase", "phase"),
        ("the end of the turn", "turn"),
        ("the end of the battle round", "round"),
        ("the end of the battle", "battle"),
        ("the start of your next turn", "next command"),
        ("the start of your next Shooting phase", "next shooting"),
        ("the end of your opponent’s next turn", "next command"),
        ("the end of your opponent’s next Command phase", "next opponent movement"),
        ("the end of your next turn", "end of own next turn"),
        ("the end of the next turn", "end of next turn"),
        ("the attacking unit has finished making its attacks", "activation"),
    ],
)
def test_how_long_it_holds_is_read_even_if_the_rest_is_not(phrase, until):
    assert stratagem("Fight phase", f"Until {phrase}, {BONUS}")[1] == until
    assert stratagem("Fight phase", f"Until {phrase}, the moths hum.")[1] == until


@pytest.mark.parametrize(
    ("effect", "until"),
    [
        ("Your unit heals 9 wounds.", "activation"),
        ("The lamp remains under your control until your opponent controls it.", "activation"),
        ('Your unit has +9" M.', "phase"),
        ("That move does not prevent your unit from being eligible to hum.", "turn"),
    ],
)
def test_a_stratagem_that_states_no_duration(effect, until):
    assert stratagem("Your Movement phase", effect)[1] == until


@pytest.mark.parametrize(
    ("restriction", "limit", "rounds"),
    [
        ("You can only use this Stratagem once per battle round.", "1 per round per army", ()),
        ("You can only use this Stratagem once.", "1 per battle per army", ()),
        ("You cannot pick the same moth for this Stratagem more than once per battle.", "1 per battle per unit", ()),
        ("You cannot use this Stratagem during the first or third battle rounds.", "", (2, 4, 5)),
        ("Until the end of the turn, your unit cannot hum.", "", ()),
    ],
)
def test_a_stratagems_restrictions(restriction, limit, rounds):
    _, until, found, timing = stratagem(
        "Fight phase", f"Until the end of the phase, {BONUS} RESTRICTIONS: {restriction}"
    )
    assert (until, found, timing.rounds) == ("phase", limit, rounds)


@pytest.mark.parametrize(("opening", "scope"), [("Once per battle", "unit"), ("Once per battle, per army", "army")])
def test_an_ability_that_is_used_once(opening, scope):
    text = (
        f"{opening}, in the Fight phase, this model can use this ability. If it does, until the end of the phase, "
        "add 9 to the Attacks characteristic of melee weapons equipped by this model."
    )
    assert read("ability", text)[:3] == ("fight", "phase", f"1 per battle per {scope}")


def test_an_ability_that_picks_an_enemy_marks_it():
    text = (
        'In your Command phase, select one enemy unit within 5" of this model. Until the start of your next Command '
        "phase, each time a friendly Moth-kin model makes an attack that targets that unit, add 1 to the Wound roll."
    )
    timing = read("ability", text)[3]
    assert (timing.marks, timing.asked, timing.until) == (True, "command", "next command")


def test_the_book_has_the_timing_of_its_wording(shared):
    """The book was filled by the reader and then corrected, so this catches new entries that were given no timing."""
    blank = {name: RuleEntry.model_fields[name].default for name in FIELDS}
    pairs = [pair for pair in corpus(shared).pairs if is_timed(pair.rule)]
    differing = []
    for edition, _, wording, rule in pairs:
        bare = replace(rule, entry=rule.entry.model_copy(update=blank))
        found = replace(rule, entry=bare.entry.model_copy(update=usage_fields(bare, wording.text)))
        if timing_of(found) != timing_of(rule):
            differing.append(f"{edition}th {rule.faction}/{rule.id}")
    print(f"{len(pairs) - len(differing)} of {len(pairs)} have the same timing")
    assert len(pairs) > 3000
    assert len(differing) <= 0.1 * len(pairs), "\n".join(differing)
