"""The scenarios of Banka bäver in each suite. A released suite never changes."""

from kortspel_agents.description import duels, table

SUITE_V1 = (
    *duels("counter train-gambler train-fouler train-forgetful train-novice pretrained", 500),
    table("train-three", "pretrained train-fouler", 200),
    table("train-four", "counter pretrained train-novice", 100),
    table("train-six", "train-gambler train-fouler train-forgetful counter pretrained", 50),
    table("train-no-pounce", "train-novice pretrained", 200, pounce=False),
    table("train-costly-pounce", "pretrained", 500, early_rate=0.25, early_penalty="card"),
    *duels("heldout-raider heldout-sleepy heldout-planner heldout-trickster", 500),
    *duels("heldout-amateur heldout-veteran", 500),
    table("heldout-three", "heldout-veteran heldout-planner", 200),
    table("heldout-four", "heldout-raider heldout-veteran heldout-amateur", 100),
    table(
        "heldout-six",
        "heldout-sleepy heldout-planner heldout-trickster heldout-raider heldout-veteran",
        50,
    ),
    table("heldout-no-pounce", "heldout-amateur heldout-veteran", 200, pounce=False),
    table("heldout-costly-pounce", "heldout-veteran", 500, early_rate=0.25, early_penalty="card"),
)

TRACK_STEPS = {"features": 4_000_000, "bare cards": 6_000_000, "memory": 24_000_000}
