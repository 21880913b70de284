"""Plain profiles for short tests."""


def gun(*abilities, attacks=1, skill=3, strength=4, ap=0, damage=1, count=1):
    profile = {"attacks": attacks, "skill": skill, "strength": strength, "ap": ap, "damage": damage}
    return {**profile, "count": count, "abilities": list(abilities)}


def models(count=1, toughness=4, save=7, wounds=1, **more):
    return {"count": count, "toughness": toughness, "save": save, "wounds": wounds, **more}


def firing(*weapons, **more):
    return {"weapons": list(weapons), **more}


def unit(*kinds, **more):
    return {"models": list(kinds), **more}


SURE = ["always hits", "always wounds"]
"""A rule under which every attack reaches its save."""

WALL = unit(models(wounds=100))
"""No save, and no damage wasted."""


def lost(answer):
    return answer["wounds_lost"]["mean"]


def means(answer, stage):
    return [weapon["means"][stage] for weapon in answer["weapons"]]


def rolls(answer, stage):
    return [weapon["rolls"][stage] for weapon in answer["weapons"]]
