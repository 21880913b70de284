"""One invented datasheet, as it is pasted from several places."""

STATS = {"M": '7"', "T": "5", "Sv": "4+", "W": "2", "Ld": "7+", "OC": "1"}
COLUMNS = ["RANGE", "A", "BS", "S", "AP", "D"]
RANGED = [
    ("Spine pistol", "pistol, anti-fly 4+", ['12"', "D3", "3+", "4", "-1", "1"]),
    ("Mire lance – focused", "melta 2, twin-linked", ['18"', "1", "4+", "9", "-3", "D6+1"]),
    ("Mire lance – spray", "torrent", ['9"', "2D6", "N/A", "4", "0", "1"]),
]
MELEE = [("Reed hook", "", ["Melee", "3", "3+", "5", "0", "2"])]
REST = """ABILITIES
CORE: Stealth, Scouts 6"
FACTION: Synapse
Bog Sense: Each time a model in this unit makes an attack, add 1 to the Hit roll.Odd Croak: The moon hums a purple tune.
UNIT COMPOSITION
• 1 Fen Elder
• 2-5 Fen Stalkers
The Fen Elder is equipped with: mire lance; 2 reed hooks.
Every Fen Stalker is equipped with: spine pistol; reed hook.
{points}
KEYWORDS: INFANTRY; FEN STALKERS
FACTION KEYWORDS:
TYRANIDS
STRATAGEMS
Not Ours: Add 1 to everything.
"""


def datasheet(between, brackets, stats):
    lines = ["Fen Stalkers", stats]
    for title, weapons in (("RANGED WEAPONS", RANGED), ("MELEE WEAPONS", MELEE)):
        lines.append(between.join([title, *COLUMNS]))
        for name, abilities, figures in weapons:
            label = f"{name} [{abilities}]" if brackets and abilities else f"{name} {abilities.replace(',', '')}"
            lines += [label] * (between != " ") + [between.join([label, *figures])]
    return "\n".join([*lines, REST.format(points=f"3 models{between}60\n6 models{between}115")])


PAIRS = "\n".join(f"{name}\n{value}" for name, value in STATS.items())
LAYOUTS = {
    "a cell to a line": datasheet("\n", True, PAIRS),
    "pipes, no brackets": datasheet(
        " | ", False, f"| {' | '.join(STATS)} |\n|---|---|\n| {' | '.join(STATS.values())} |"
    ),
    "tabs": datasheet("\t", False, "\t".join(STATS) + "\n" + "\t".join(STATS.values())),
    "spaces": datasheet(" ", True, PAIRS.replace("\n", " ")),
    "windows": "\ufeff" + datasheet("\n", True, PAIRS).replace("\n", "\r\n").replace('"', "”").replace(" ", "\xa0"),
}
