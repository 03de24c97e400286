"""The scenarios of Stop the Bus in each suite. A released suite never changes."""

from kortspel_agents.description import duels, table

SUITE_V1 = (
    *duels("greedy train-hasty train-patient train-careless train-novice pretrained", 4000),
    table("train-three", "pretrained train-hasty", 1500),
    table("train-four", "greedy pretrained train-patient", 1000),
    table("train-six", "train-careless greedy train-novice train-hasty pretrained", 400),
    table("train-stand-pat", "train-novice pretrained", 1500, stand_pat=True),
    table("train-one-token", "pretrained greedy train-hasty", 1000, tokens=1, max_turns=2),
    *duels("heldout-miser heldout-gambler heldout-collector heldout-reckoner", 4000),
    *duels("heldout-amateur heldout-veteran", 4000),
    table("heldout-three", "heldout-veteran heldout-gambler", 1500),
    table("heldout-four", "heldout-reckoner heldout-veteran heldout-collector", 1000),
    table(
        "heldout-six",
        "heldout-miser heldout-reckoner heldout-amateur heldout-gambler heldout-veteran",
        400,
    ),
    table("heldout-stand-pat", "heldout-amateur heldout-veteran", 1500, stand_pat=True),
    table(
        "heldout-one-token",
        "heldout-veteran heldout-miser heldout-gambler",
        1000,
        tokens=1,
        max_turns=2,
    ),
)

TRACK_STEPS = {"features": 4_000_000, "bare cards": 4_000_000, "memory": 24_000_000}
