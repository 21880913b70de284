"""Everything that differs between the editions, as one small value each."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True, eq=False)
class Edition:
    number: int
    batches: bool
    """Identical attacks are rolled together, saves are taken lowest first, and each batch sees who still
    lives (04.03, 05.04). Otherwise attacks resolve singly and their mortal wounds wait for the last one."""
    adds_before_dividing: bool
    """02.02.01. Where this holds, a value set to 0 is also final."""
    save_bonus_cap: int
    cover_worsens_skill: bool
    """13.08. Otherwise cover helps the armour save."""
    stealth_is_cover: bool
    plunging_improves: str
    indirect_floors: tuple[int, int]
    """The lowest natural roll that can hit an unseen target: unspotted, and spotted (10.07)."""
    indirect_hit_modifier: int
    rerolls_blind_shots: bool
    """Whether snap and indirect shots may re-roll hits (10.07, 15.09)."""
    psychic_ignores_modifiers: bool
    lethal_hits_optional: bool
    extra_attacks_resist_modifiers: bool
    bonus_dice_modify_attacks: bool
    """Rapid Fire adds to the Attacks characteristic, and not dice beside it."""
    has_cleave: bool
    heavy_allows_short_move: bool
    engaged_guns_need_own_target: bool
    """A Close-quarters weapon escapes the engaged penalty only against a unit it is engaged with (10.06)."""
    precision_needs_attached_unit: bool
    reduces_devastating: bool
    """The default answer to whether damage modifiers worded on allocation reach Devastating Wounds."""
    stratagems_per_unit: int
    detachments: int
    has_support: bool
    engagement_range: int
    """Inches (03.04)."""
    charge_slack: int
    """How many inches short of the gap a charge roll may fall (11.04)."""
    deep_strike: int
    """A unit that arrives by Deep Strike is over this many inches from the enemy (24.09)."""
    active_player_fights_first: bool
    """12.04."""
    picks_run_on: bool
    """Players go on alternating from the Fights First units to the rest. Otherwise the rest start afresh (12.04)."""
    counters_in_own_turn: bool
    """Whether the player whose turn it is may use Counter-offensive (15.12)."""
    hazard_fails_on: int
    hazard_hits_bearer: bool
    """A failed test costs one bearer 3 wounds, and not the unit 1 or 3 (06.03)."""
    tests_at_half: bool
    shock_lasts: bool
    """Until a test is passed, and not until the unit's Command phase (08.03)."""
    commands_before_tests: bool
    leaders_part: bool
    """Characters who outlive their bodyguard become units of their own (19.02)."""

    def __str__(self) -> str:
        return f"{self.number}th edition"


ELEVENTH = Edition(
    number=11,
    batches=True,
    adds_before_dividing=True,
    save_bonus_cap=6,
    cover_worsens_skill=True,
    stealth_is_cover=True,
    plunging_improves="skill",
    indirect_floors=(6, 4),
    indirect_hit_modifier=0,
    rerolls_blind_shots=False,
    psychic_ignores_modifiers=True,
    lethal_hits_optional=True,
    extra_attacks_resist_modifiers=False,
    bonus_dice_modify_attacks=False,
    has_cleave=True,
    heavy_allows_short_move=True,
    engaged_guns_need_own_target=True,
    precision_needs_attached_unit=False,
    reduces_devastating=False,
    stratagems_per_unit=1,
    detachments=3,
    has_support=True,
    engagement_range=2,
    charge_slack=0,
    deep_strike=8,
    active_player_fights_first=True,
    picks_run_on=True,
    counters_in_own_turn=False,
    hazard_fails_on=2,
    hazard_hits_bearer=False,
    tests_at_half=True,
    shock_lasts=True,
    commands_before_tests=False,
    leaders_part=False,
)

TENTH = Edition(
    number=10,
    batches=False,
    adds_before_dividing=False,
    save_bonus_cap=1,
    cover_worsens_skill=False,
    stealth_is_cover=False,
    plunging_improves="ap",
    indirect_floors=(4, 4),
    indirect_hit_modifier=-1,
    rerolls_blind_shots=True,
    psychic_ignores_modifiers=False,
    lethal_hits_optional=False,
    extra_attacks_resist_modifiers=True,
    bonus_dice_modify_attacks=True,
    has_cleave=False,
    heavy_allows_short_move=False,
    engaged_guns_need_own_target=False,
    precision_needs_attached_unit=True,
    reduces_devastating=True,
    stratagems_per_unit=99,
    detachments=1,
    has_support=False,
    engagement_range=1,
    charge_slack=1,
    deep_strike=9,
    active_player_fights_first=False,
    picks_run_on=False,
    counters_in_own_turn=True,
    hazard_fails_on=1,
    hazard_hits_bearer=True,
    tests_at_half=False,
    shock_lasts=False,
    commands_before_tests=True,
    leaders_part=True,
)

EDITIONS = {edition.number: edition for edition in (ELEVENTH, TENTH)}
