"""One small army in several layouts."""

import io
import json
import zipfile

IOS = """Supper (1.985 Points)

Tyranids
Invasion Fleet (3 Detachment Points)
Strike Force (2,000 Points)

ATTACHED UNITS

Attached unit 1

Neurotyrant (130 Points)
  • Attached as: Leader (Character)
  • Warlord
  • 1x Neurotyrant claws and lashes
  • 1x Psychic scream
  • Enhancements: Alien Cunning

Zoanthropes (100 Points)
  • Attached as: Bodyguard ()
  • 1x Neurothrope
     ◦ 1x Chitinous claws and teeth
     ◦ 1x Warp blast
  • 2x Zoanthrope
     ◦ 2x Chitinous claws and teeth
     ◦ 2x Warp blast

BATTLELINE

Termagants (60 Points)
  • 10x Termagant
     ◦ 10x Chitinous claws and teeth
     ◦ 9x Fleshborer
     ◦ 1x Shardlauncher

Exported with App Version: v2.0.0 (1), Data Version: v900
"""
FRENCH = """Souper (290 points)

Tyranides
Force de Frappe (2000 points)
Invasion Fleet (3 Points de Détachement)

Unités Attachées
Unité 1 Attachée

Neurotyrant (130 points)
• Attachée en tant que : Meneur (Personnage)
  • Seigneur de Guerre
  • 1x Neurotyrant claws and lashes
    1x Psychic scream
  • Optimisation : Alien Cunning

Zoanthropes (100 points)
• Attachée en tant que : Gardes du Corps
  • 1x Neurothrope
    • 1x Chitinous claws and teeth
      1x Warp blast
  • 2x Zoanthrope
    • 2x Chitinous claws and teeth
      2x Warp blast

LIGNE

Termagants (60 points)
  • 10x Termagant
    • 10x Chitinous claws and teeth
      9x Fleshborer
      1x Shardlauncher
"""
WTC = """++++++++++
+ PLAYER NAME: Quillon Vex
+ TEAM NAME: The Soup Dragons
+ FACTION KEYWORD: Xenos - Tyranids
+ DETACHMENT: Invasion Fleet (Hyper-adaptations)
+ WARLORD: Char1: Neurotyrant
+ ENHANCEMENT: Alien Cunning (on Char1: Neurotyrant)
++++++++++

Char1: 1x Neurotyrant (130 pts): Neurotyrant claws and lashes, Psychic scream
3x Zoanthropes (100 pts)
• 1x Neurothrope: Chitinous claws and teeth, Warp blast
• 2x Zoanthrope: 2 with Chitinous claws and teeth, Warp blast
10x Termagants (60 pts)
• 10x Termagant
    9 with Chitinous claws and teeth, Fleshborer
    1 with Chitinous claws and teeth, Shardlauncher
"""
MARKDOWN = """Xenos - Tyranids - Supper - [290 pts]

# ++ Army Roster ++ [290 pts]
## Configuration
Detachment: Invasion Fleet

## Character [130 pts]
Neurotyrant [130 pts]: Warlord, Alien Cunning [30 pts], Neurotyrant claws and lashes, Psychic scream

## Infantry [160 pts]
Zoanthropes [100 pts]:
• 1x Neurothrope: Chitinous claws and teeth, Warp blast
• 2x Zoanthrope: Chitinous claws and teeth, Warp blast
Termagants [60 pts]:
• 9x Termagant: Chitinous claws and teeth, Fleshborer
• 1x Termagant w/ shardlauncher: Chitinous claws and teeth, Shardlauncher
"""
LISTFORGE = """Supper - Tyranids - Invasion Fleet (290 Points)

Character:
Neurotyrant (130 pts)
  • Neurotyrant claws and lashes
  • Psychic scream
  • E: Alien Cunning
  • Warlord

Infantry:
Zoanthropes (100 pts)
  • Neurothrope
    • Chitinous claws and teeth
    • Warp blast
  • 2x Zoanthrope
    • 2x Chitinous claws and teeth
    • 2x Warp blast

Termagants (60 pts)
  • 9x Termagant
    • 9x Chitinous claws and teeth
    • 9x Fleshborer
  • Termagant w/ shardlauncher
    • Chitinous claws and teeth
    • Shardlauncher
"""
WARORGAN = """Supper [290 points]
Tyranids
Battle Size: Strike Force (2000 point limit)
Detachments: Invasion Fleet (3/3 Detachment Points)

Brainy Bunch

  Neurotyrant (130 points)
    • Warlord
    • Neurotyrant claws and lashes, Alien cunning [+30 points] and Psychic scream

  Zoanthropes (100 points)
    • 1 Neurothrope with Chitinous claws and teeth and Warp blast
    • 2 Zoanthropes with Chitinous claws & teeth and Warp blast

Other

  Termagants (60 points)
    • 9 Termagants with Chitinous claws and teeth and Fleshborer
    • 1 Termagants with Chitinous claws and teeth and Shardlauncher
"""
LAYOUTS = {"ios": IOS, "french": FRENCH, "wtc": WTC, "markdown": MARKDOWN, "forge": LISTFORGE, "organ": WARORGAN}
CLAWS = "Chitinous claws and teeth"


def node(name, kind="upgrade", number=1, *children, points=0):
    costs = [{"name": "pts", "value": points}]
    return {"name": name, "type": kind, "number": number, "costs": costs, "selections": list(children)}


def carrying(name, number, *weapons):
    return node(name, "model", number, *(node(weapon, "upgrade", number) for weapon in weapons))


TYRANT = map(node, ("Warlord", "Neurotyrant claws and lashes", "Psychic scream"))
BRAINS = carrying("Neurothrope", 1, CLAWS, "Warp blast"), carrying("Zoanthrope", 2, CLAWS, "Warp blast")
GAUNTS = carrying("Termagant", 9, CLAWS, "Fleshborer"), carrying("Termagant", 1, CLAWS, "Shardlauncher")
SELECTIONS = [
    node("Detachment", "upgrade", 1, node("Invasion Fleet")),
    node("Neurotyrant", "model", 1, *TYRANT, node("Alien Cunning", points=30), points=100),
    node("Zoanthropes", "unit", 1, *BRAINS, points=100),
    node("Termagants", "unit", 1, *GAUNTS, points=60),
]
JSON = json.dumps({"roster": {"forces": [{"catalogueName": "Xenos - Tyranids", "selections": SELECTIONS}]}}, indent=1)


def as_xml(each):
    return (
        f'<selection name="{each["name"]}" type="{each["type"]}" number="{each["number"]}">'
        f'<costs><cost name="pts" value="{each["costs"][0]["value"]}.0"/></costs>'
        f"<selections>{''.join(map(as_xml, each['selections']))}</selections></selection>"
    )


ROS = (
    '<?xml version="1.0" encoding="UTF-8"?>\n<roster xmlns="http://www.battlescribe.net/schema/rosterSchema">'
    f'<forces><force catalogueName="Xenos - Tyranids"><selections>{"".join(map(as_xml, SELECTIONS))}'
    "</selections></force></forces></roster>"
)


def zipped(*contents):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for number, content in enumerate(contents):
            archive.writestr(f"{number}.ros", content)
    return file.getvalue()
