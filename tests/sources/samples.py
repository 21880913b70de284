"""Small exports in each source's layout, with invented units and wording."""

import json
from copy import copy
from dataclasses import replace
from functools import cache

from webapp.sources.built_in import built_in_contents
from webapp.sources.importing import game_datacards, wahapedia
from webapp.sources.importing.merge import merge
from webapp.sources.importing.working_catalogue import WorkingCatalogue

ODD_WORDING = 'Hum a <span class="kwb">TUNE</span> until the foe weeps.'
_built_in = cache(built_in_contents)


def built_in(rule_folder=None):
    """A fresh copy, without the seconds that gathering takes."""
    held = _built_in()
    return replace(
        held,
        **{key: copy(getattr(held, key)) for key in ("factions", "datasheets", "detachments", "rules", "wordings")},
    )


def tables(edition=11, date="2027-01-05"):
    return {
        "Last_update": ["last_update", f"{date} 04:08:03"],
        "Factions": ["id|name|link", f"TYR|Tyranids|https://example.invalid/wh40k{edition}ed/factions/tyranids"],
        "Source": ["id|name", "000000001|Tyranids", "000000002|Tyranids (Warhammer Legends)"],
        "Datasheets": [
            "id|name|faction_id|source_id|loadout|virtual|is_support|damaged_w|damaged_description",
            "000000001|Haruspex|TYR|000000001|<b>This model is equipped with:</b> ravenous maws.|false|false||",
            "000000002|Bog Lurkers|TYR|000000002|<b>The Lurker Alpha is equipped with:</b> 2 spitters; fangs and tail."
            "<br><b>Every Bog Lurker is equipped with:</b> fangs and tail.|false|false||",
            "000000003|Bog Caller|TYR|000000002|<b>This model is equipped with:</b> rod; lantern.|false|true||",
        ],
        "Datasheets_models": [
            "datasheet_id|line|name|M|T|Sv|inv_sv|inv_sv_descr|W|Ld|OC",
            '000000001|1|Haruspex|8"|12|3+|-||15|8+|4',
            '000000002|1|Bog Lurker|6"|4|5+|-||1|8+|1',
            '000000002|2|Lurker Alpha|6"|4|5+|5|Against ranged attacks only|2|8+|1',
            '000000003|1|Bog Caller|6"|5|4+|4||4|7+|1',
            '000000099|1|Nobody|6"|5|4+|4||4|7+|1',
        ],
        "Datasheets_wargear": [
            "datasheet_id|line|line_in_wargear|name|description|range|type|A|BS_WS|S|AP|D",
            "000000001|1|1|Ravenous maws||Melee|Melee|10|3|7|-1|2",
            "000000002|1|1|Spitter - thin|LETHAL HITS: non-MONSTER/VEHICLE, Rapid Fire 1|18|Ranged|2|4|4|0|1",
            "000000002|2|2|Spitter - thick|BLAST 1, Torrent|12|Ranged|D6|-|5|-1|1",
            "000000002|3|1|Fangs and tail||Melee|Melee|2|4|4|0|1",
            "000000002|4|1|Hook||Melee|Melee|1|4|8|-2|D3",
            "000000003|1|1|Rod||Melee|Melee|3|3|5|-1|2",
        ],
        "Datasheets_abilities": [
            "datasheet_id|line|ability_id|name|description|type|parameter",
            "000000001|1|000000010|||Core|5",
            "000000002|1|000000011|||Core|6+",
            f'000000002|2||Dirge|{ODD_WORDING}<script>alert(1)</script>\n<a onclick="y">Loudly.</a>|Datasheet|',
        ],
        "Datasheets_keywords": [
            "datasheet_id|keyword|model|is_faction_keyword",
            *(f"00000000{number}|Tyranids||true" for number in (1, 2, 3)),
            "000000001|Monster||false",
            "000000002|Infantry||false",
            "000000003|Character||false",
        ],
        "Datasheets_unit_composition": [
            "datasheet_id|line|description",
            "000000001|1|1 Haruspex",
            "000000002|1|1 Lurker Alpha",
            "000000002|2|4‑9 Bog Lurkers",
            "000000003|1|1 Bog Caller",
        ],
        "Datasheets_models_cost": [
            "datasheet_id|line|description|cost",
            "000000002|1|YOUR 1ST TO 2ND UNITS COST|",
            "000000002|2|5 models|50",
            "000000002|3|5 models|50",
            "000000002|4|YOUR 3RD+ UNIT COSTS|",
            "000000002|5|5 models|60",
            "000000002|6|per Hook|5",
        ],
        "Datasheets_options": [
            "datasheet_id|line|description",
            "000000002|1|For every 5 models in this unit, 1 Bog Lurker’s fangs and tail can be replaced with 1 hook.",
        ],
        "Datasheets_leader": ["leader_id|attached_id", "000000003|000000002"],
        "Abilities": ["id|name|faction_id|description", "000000010|Damaged||", "000000011|Feel No Pain||"],
        "Detachments": ["id|faction_id|name|type", "000000001|TYR|Assimilation Swarm|", "000000002|TYR|Bog Swarm|"],
        "Detachment_abilities": [
            "faction_id|name|description|detachment|detachment_id",
            f"TYR|Damp|{ODD_WORDING} Twice.|Bog Swarm|000000002",
        ],
        "Stratagems": [
            "faction_id|name|type|cp_cost|phase|detachment|detachment_id|description",
            "TYR|SECURE BIOMASS|Stratagem|2|Fight phase|Assimilation Swarm|000000001|Whistle at the foe.",
            "|SMOKESCREEN|Core – Wargear Stratagem|1|Shooting phase|||Old smoke.",
            "|SMOKESCREEN|Core Stratagem|1|Shooting phase|||New smoke.",
        ],
        "Enhancements": ["faction_id|name|detachment|detachment_id|description"],
    }


def wahapedia_files(edition=11, date="2027-01-05", **changed):
    rows = {**tables(edition, date), **changed}
    return {f"{name}.csv": ("\ufeff" + "".join(f"{row}|\r\n" for row in rows[name])).encode() for name in rows}


def datacards_files(date="2027-01-02", **changed):
    profile = {"name": "Rod", "range": "Melee", "attacks": "3", "skill": "3+", "strength": "5", "ap": "-1"}
    sheet = {
        "name": {"en": "Bog Caller"},
        "factions": ["Tyranids"],
        "keywords": ["Character"],
        "stats": [{"name": "Bog Caller", "m": '6"', "t": "6", "sv": "4+", "w": "4", "ld": "7+", "oc": "1"}],
        "rangedWeapons": [],
        "meleeWeapons": [{"profiles": [{**profile, "damage": "2", "keywords": ["Lance"]}]}],
        "abilities": {"other": [{"name": "Dirge", "description": {"en": "Hum a **tune**.\n<img src=x><k>Loudly</k>"}}]},
        "composition": ["**1 Bog Caller**"],
        "loadout": "**This model is equipped with:** rod.",
        "wargear": ["None"],
        "points": [{"cost": "70", "models": "1"}],
        "additionalCost": {"cost": "10", "afterSelections": 2},
    }
    rules = {"rules": {"army": [], "detachment": []}, "stratagems": [], "enhancements": []}
    faction = {"source": "40k-11e", "updated": f"{date}T10:00:00Z", "datasheets": [sheet], **rules, **changed}
    return {"tyranids.json": json.dumps(faction).encode()}


def written(files, folder):
    folder.mkdir(parents=True, exist_ok=True)
    for name, data in files.items():
        (folder / name).write_bytes(data)
    return folder


def merged(files, working=None):
    working = working or WorkingCatalogue(built_in())
    export = (game_datacards if "tyranids.json" in files else wahapedia).read_export(files)
    return working, merge(working, export, "sample", "Sample")
