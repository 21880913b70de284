import pytest

from webapp.rules.book import BookError, Rule, RuleEntry, read_book
from webapp.rules.notation.timing_fields import TURN_PHASES, Limit
from webapp.rules.timing import Moment, timing_of
from webapp.views import datasheet_words

COMMAND, MOVEMENT, SHOOTING, CHARGE, FIGHT = range(len(TURN_PHASES))
PER_PHASE = "1 per phase per army"


def rule_of(catalogue, faction, name, edition=11):
    return catalogue.codex(faction, edition).named(name)[0].rule


@pytest.mark.parametrize(
    ("edition", "faction", "name", "used", "until", "limits", "asked"),
    [
        (11, None, "Command Re-roll", "any", "activation", PER_PHASE, ""),
        (11, None, "Smokescreen", "opponent shooting", "phase", PER_PHASE, ""),
        (11, None, "Insane Bravery", "own command", "activation", "1 per battle per army", ""),
        (11, None, "Fire Overwatch", "opponent movement", "activation", PER_PHASE, ""),
        (10, None, "Fire Overwatch", "opponent movement, opponent charge", "activation", "1 per turn per army", ""),
        (11, "deathwatch", "Armour of Contempt", "opponent shooting, fight", "activation", PER_PHASE, ""),
        (11, "deathwatch", "Combat Doctrines", "own command", "next command", "1 per battle per option", "command"),
        (10, "adeptus-astartes", "Army/Oath of Moment", "own command", "next command", "", "command"),
        (10, "adeptus-astartes", "Captain/Finest Hour", "fight", "phase", "1 per battle per unit", ""),
        (11, "world-eaters", "Blessings of Khorne", "start of round", "round", "", "round"),
        (11, "tyranids", "Hyper-adaptations", "start of battle", "battle", "", "battle"),
        (11, "tyranids", "Shadow in the Warp", "command", "activation", "1 per battle per army", "command"),
        (11, "tyranids", "Rapid Regeneration", "opponent shooting, fight", "phase", PER_PHASE, ""),
        (11, "tyranids", "Perfectly Adapted", "any", "activation", "1 per turn per unit", ""),
        (11, "tyranids", "Monstrous Nemesis", "any", "battle", "", ""),
        (11, "astra-militarum", "Voice of Command", "own command", "next command", "", ""),
        (11, "orks", "Army/Waaagh!", "command", "end of next turn", "1 per battle per army", "command"),
        (10, "orks", "Army/Waaagh!", "own command", "next command", "1 per battle per army", "command"),
    ],
)  # fmt: skip
def test_the_timing_of_well_known_rules(catalogue, edition, faction, name, used, until, limits, asked):
    timing = timing_of(rule_of(catalogue, faction, name, edition))
    found = ", ".join(map(str, timing.windows)), timing.until, ", ".join(map(str, timing.limits)), timing.asked
    assert found == (used, until, limits, asked)


@pytest.mark.parametrize(
    ("faction", "name", "option", "marks"),
    [
        ("tyranids", "Symbiotic Targeting", "", True),
        ("tyranids", "Synaptic Imperatives", "", False),
        ("necrons", "Curse of the Cryptek", "", True),
        ("agents-of-the-imperium", "At All Costs", "Eliminate At All Costs", True),
        ("agents-of-the-imperium", "At All Costs", "Acquire At All Costs", False),
    ],
)
def test_which_rules_mark_an_enemy(catalogue, faction, name, option, marks):
    assert timing_of(rule_of(catalogue, faction, name), option).marks is marks


def timing(**fields):
    return timing_of(Rule("", "", "", RuleEntry(kind="stratagem", effects=["+1 to hit"], **fields)))


@pytest.mark.parametrize(
    ("until", "used", "owners_turn", "ends"),
    [
        ("phase", (2, 0, SHOOTING), 0, (2, 0, CHARGE)),
        ("activation", (2, 1, FIGHT), 0, (3, 0, COMMAND)),
        ("turn", (2, 0, MOVEMENT), 0, (2, 1, COMMAND)),
        ("round", (2, 0, COMMAND), 1, (3, 0, COMMAND)),
        ("battle", (2, 0, COMMAND), 0, None),
        ("next command", (2, 1, COMMAND), 1, (3, 1, COMMAND)),
        ("next command", (2, 0, SHOOTING), 1, (2, 1, COMMAND)),
        ("next movement", (2, 0, SHOOTING), 0, (3, 0, MOVEMENT)),
        ("next opponent command", (2, 1, COMMAND), 0, (3, 1, COMMAND)),
        ("end of next turn", (2, 0, COMMAND), 0, (3, 0, COMMAND)),
        ("end of next turn", (2, 1, COMMAND), 0, (3, 1, COMMAND)),
        ("end of own next turn", (2, 0, FIGHT), 0, (3, 1, COMMAND)),
        ("end of own next turn", (2, 0, FIGHT), 1, (3, 0, COMMAND)),
    ],
)
def test_when_a_rule_ends(until, used, owners_turn, ends):
    assert timing(until=until).ends(Moment(*used), owners_turn) == ends


def test_an_attacking_stratagem_is_for_its_owners_shooting_and_anyones_fight():
    found = timing(phase="fight, shooting")
    usable = {(phase, own) for phase in TURN_PHASES for own in (True, False) if found.usable(phase, own)}
    assert usable == {("shooting", True), ("fight", True), ("fight", False)}


def test_a_limit_for_each_unit_leaves_the_core_limit_on_a_stratagem():
    assert timing(limit="1 per battle per unit").limits == (Limit(1, "phase", "army"), Limit(1, "battle", "unit"))


@pytest.mark.parametrize(("period", "same"), [("phase", 1), ("turn", 2), ("round", 3), ("battle", 4)])
def test_which_uses_count_toward_one_limit(period, same):
    moments = [Moment(1, 0, SHOOTING), Moment(1, 0, FIGHT), Moment(1, 1, FIGHT), Moment(2, 0, SHOOTING)]
    periods = [moment.period(Limit(1, period, "army")) for moment in moments]
    assert periods.count(periods[0]) == same


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"used": "my shooting"}, "not “my shooting”"),
        ({"limit": "once"}, "not “once”"),
        ({"limit": "1 per battle per option"}, "needs options"),
        ({"until": "teatime"}, "until: "),
        ({"rounds": [6]}, "rounds: "),
        ({"option_marks": ["Croak"]}, "“Croak”, which is not an option"),
    ],
)
def test_a_mistake_in_a_timing_is_named(fields, message):
    with pytest.raises(BookError, match=message):
        list(read_book("toads", {"Toad": {"Leap": {"kind": "ability", "effects": ["stealth"], **fields}}}))


@pytest.mark.parametrize(
    ("faction", "name", "words"),
    [
        (
            "tyranids",
            "Rapid Regeneration",
            "Used in your opponent’s Shooting phase or in any Fight phase. Holds for the phase.",
        ),
        (
            "tyranids",
            "Synaptic Imperatives",
            "Used as a battle round starts. An option holds for the battle round. Once per battle for each option.",
        ),
        ("necrons", "Worthy Foes", "Used in your Command phase. Holds until your next Command phase."),
        ("tyranids", "Synapse", ""),
    ],
)
def test_timing_in_words(catalogue, faction, name, words):
    assert datasheet_words.timing(rule_of(catalogue, faction, name)) == words
