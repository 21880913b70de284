"""Plain frozen values in, distributions out. Knows dice and the editions, and no rule by name.

The state is a probability vector over the wounds that the defender has lost, with each character counted apart.

- One unsaved attack is a `Transition`, a linear map on that vector, with damage, Feel No Pain and overkill inside it.
  Two extra entries sum the attacks that got through and the damage wasted (`layout`).
- One attack die is a small polynomial, with a variable for each pool that its wounds can join (`attack_die`). A batch
  of identical attacks is a power of it, by convolution or a Fourier transform (`counts`).
- In 11th, a pool's save faces fall into classes by who fails them, and the classes land lowest first (`pools`).
- The pools are mixed by their joint odds and landed in order (`batch_case`). In 10th, each kind of mortal wound waits
  on an axis of its own until the last attack (`sequence`).
- A `OncePerActivation` effect, such as a single re-roll, is one more bit of state.
- A `Batch` splits the vector by case where Toughness or keywords depend on who still lives.
- `search` tries weapon orders and profiles. Tails under 1e-14 are cut.

Where the rules leave a choice that docs/rules.md does not settle:

- Dice are taken one attack at a time: the hit, its wound, then the extra hits. A once-only effect goes to the first
  eligible die, and never to a save that cannot pass. A preset die is the first die.
- Of several aids to one Attacks or Damage roll only one is used, a free re-roll first. Attacks are re-rolled below the
  mean, and Damage if a fresh roll would take more wounds from that model, after Feel No Pain.
- In 11th, save re-rolls cover the faces that fail for the group that is current when the batch begins. Pools land in
  the order critical hit and wound, critical wound, critical hit, plain, devastating, other mortal wounds.
- Random Strength is rolled for each wound roll. Sustained Hits' extra hits get nothing that the critical hit got.
- "One attack does 0 damage" is used on the first failed save in 11th, and on the first allocated attack in 10th. An
  attack never uses up two such rules.
- Feel No Pain is rolled for each point before any is lost to overkill. Once the unit is dead, the remaining attacks are
  still rolled, against its starting Toughness and the saves of its last model, and count as wasted.
"""
