import pytest

from webapp.rules.notation.description import describe
from webapp.rules.notation.parser import parse_effect

SAID = {
    "melee, if charged: +1 ap": "+1 AP in melee if it charged this turn.",
    "bearer, melee: +1 damage, re-roll hits": "The bearer gets +1 Damage and can re-roll hit rolls in melee.",
    "incoming, ranged: -1 to hit": "Ranged attacks against it get -1 to hit.",
    "incoming, ranged, beyond 18: cover": "Has cover against shooting from beyond 18″.",
    "if leading, psychic: feel no pain 4+": "While leading, Feel No Pain 4+ against Psychic attacks.",
    "ranged, against Monster/Vehicle: lethal hits": "Lethal Hits when shooting at a Monster or Vehicle unit.",
    "melee, on roll 4+: D3 mortal wounds": "On a 4+, deals D3 mortal wounds in melee.",
    "if not Walker: fights on death on 4+": "Fights when slain on a 4+, unless it is a Walker unit.",
    "not own unit or within 6, against below-starting: enemy tests battle-shock": (
        "An enemy within 6″ that is below its starting strength tests Battle-shock."
    ),
    "with Waaagh!, if charged or not fell-back: +1 to hit": (
        "+1 to hit if Waaagh! applies and either it charged this turn or has not fallen back this turn."
    ),
}


@pytest.mark.parametrize("line", SAID)
def test_a_line_reads_as_a_player_would_say_it(line):
    assert describe(parse_effect(line)) == SAID[line]
