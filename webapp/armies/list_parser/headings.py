"""The fixed words of army builders' exports: headings, labels and footers."""

import re

from webapp.armies.list_parser.words import key_of


def pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


def _keys(names: str) -> frozenset[str]:
    return frozenset(map(key_of, names.split(",")))


POINTS = r"(?:pts?|points?|punkte|puntos|punti|pkt)\.?"
NUMBER = r"(?P<points>\d{1,2}[,.' ’]\d{3}|\d{1,5})(?:[.,]0{1,2})?"
OUT_OF_LIMIT = pattern(rf"{NUMBER} ?/ ?[\d,.]{{3,6}} ?{POINTS}(?: .*)?")
DETACHMENT_POINTS = pattern(r"\(\d(?:/\d)? ?(?:DP|[^()]*(?:d[eé]tach|destacam|distacc|kontingent)[^()]*)\)")
ONLY_DETACHMENT_POINTS = pattern(r"\d(?:/\d)? ?(?:DP|detachment points?)")
ATTACHED_UNIT = re.compile(r"(?:attached-unit|unite-attachee|angeschlossene-einheit)-(?:\d+|[a-z])|unite-\d+-attachee")
"""This and ROLE match a slug."""
ROLE = re.compile(r"attached-as|attachee?-en-tant-que|angeschlossen-als|adjunta-como|aggregata-come")
BODYGUARD = pattern("bodyguard|garde|leibw|guardia|escolta")
PARTNER = pattern(
    r"(?:leading|leader(?=:| )|leads|led by|attached to|supporting|supports|supported by|joined (?:to|by))\b:? ?(.*)"
)
CREDIT = pattern(r"(?:export|created|generated|made|built)\S* (?:with|from|avec|by|using|mit|con) |https?://\S+$")
FOOTNOTE = pattern(r"this datasheet |cette fiche |dieses datenblatt ")
PEOPLE = pattern(r"(?:player|team|joueur|[eé]quipe|spieler|club|author|owner|captain name|discord|e-?mail|name$)")

BATTLE_SIZES = _keys(
    "Combat Patrol,Incursion,Strike Force,Onslaught,Force de Frappe,Offensive,Patrouille,Einsatzverband,Kampfpatrouille"
)
TOTALS = _keys("Total Army Points,Army Points,Points,Total,Total Points,Army Roster")
SETTINGS = _keys(
    "Take and Hold,Purge the Foe,Priority Assets,Disruption,Reconnaissance,Éliminez l'Adversaire,Prendre et Tenir,"
    "Perturbation,Atouts Prioritaires,Einnehmen und halten,Show/Hide Options,Battle Size,Force Disposition,"
    "Disposition,Dispositions des Forces,Number of Units,Secondary,List Name,Army Name,Interactive List Link"
)
SECTIONS = _keys(
    "Character,Epic Hero,Epic Heroes,Battleline,Dedicated Transport,Transport,Other Datasheets,Other,Allied Units,"
    "Allies,Infantry,Vehicle,Monster,Mounted,Beast,Swarm,Aircraft,Fortification,Walker,Configuration,"
    "Attached Characters,Unattached Characters,Unattached Units,"
    "Personnages,Ligne,Transport Assigné,Transports Assignés,Autres Fiches Techniques,Unités Alliées,Unités Attachées,"
    "Angeschlossene Einheiten,Charaktermodelle,Linientruppen,Weitere Datenblätter,Verbündete Einheiten"
)
ERRORS = _keys("Errors,Erreurs,Fehler")
FACTION_LABELS = _keys("Faction,Faction Keyword,Factions Used,Army,Army Faction,Chapter,Subfaction")
DETACHMENT_LABELS = _keys("Detachment,Detachment Rule,Detachment Choice,Detachment Used")
ENHANCEMENT_LABELS = _keys("Enhancement,Army Enhancements")
CONTENT_LABELS = _keys("Models,Weapons,Wargear,Ranged Weapons,Melee Weapons,Equipment")
