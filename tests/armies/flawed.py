"""A list with one of each kind of problem."""

from tests.armies.samples import IOS

FLAWED = (
    IOS.replace("Shardlauncher", "Shard hurler").replace("Alien Cunning", "Low Cunning").replace("Invasion", "Evasion")
    + "\nThe Hungry One (125 Points)\n  • 1x Grasping tongue\n  • 1x Ravenous maw\n\nDo not forget a Lictor"
)
