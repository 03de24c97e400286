"""What can be seen to happen in Banka bäver."""

from kortspel.engine.events import EventKind

STEPS_PER_MS = 10

KINDS = (
    EventKind("lay", "`cards` is the card laid", cards=1),
    EventKind("claim", "the seat is now owed `amount` cards", steps_per_unit=1),
    EventKind("slap", "the seat slaps a match after `amount` ms", steps_per_unit=STEPS_PER_MS),
    EventKind("wrong_slap", "the seat slaps with no match showing"),
    EventKind("pounce", "the seat's pounce lands on time"),
    EventKind("early_pounce", "the seat's pounce lands before the card"),
    EventKind("penalty", "the seat pays its top card, face down"),
    EventKind("barred", "the seat has no card to pay"),
    EventKind("passed_over", "the seat loses this turn"),
    EventKind("take", "the seat takes the pile, of `amount` cards", steps_per_unit=1),
    EventKind("out", "the seat has no card left"),
    EventKind("turn_up", "`cards` is a leftover that starts the pile", cards=1, checked=False),
)
LAYS, CLAIMS, SLAPS, SLAPS_WRONGLY, POUNCES_ON_TIME, POUNCES_EARLY = range(6)
PAYS, BARRED, PASSED_OVER, TAKES, GOES_OUT, TURNS_UP = range(6, len(KINDS))
