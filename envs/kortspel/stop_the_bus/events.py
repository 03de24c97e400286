"""What can be seen to happen in Stop the Bus."""

from kortspel.engine.events import EventKind

KINDS = (
    EventKind("deal", "the seat deals a new round"),
    EventKind("swap", "`cards` are the one given and the one taken", cards=2),
    EventKind("keep", "the seat keeps its hand"),
    EventKind("stop", "the seat stops the bus, after its swap or keep"),
    EventKind("show", "`cards` are the seat's hand at the showdown", cards=3),
    EventKind("lose_token", "the seat had the worst hand"),
    EventKind("spared", "all tied on their last token, so the seat keeps it"),
    EventKind("out", "the seat has no token left"),
    EventKind("turn_up", "`cards` are the table's, after a deal", cards=3, checked=False),
)
DEALS, SWAPS, KEEPS, STOPS, SHOWS, LOSES_TOKEN, SPARED, GOES_OUT, TURNS_UP = range(len(KINDS))
