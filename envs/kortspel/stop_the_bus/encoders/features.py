"""The `features` encoder of Stop the Bus: the game in a few numbers, then ten candidate hands."""

from kortspel.engine.cards import rank_of
from kortspel.engine.compiling import compiled, inlined
from kortspel.engine.intrinsics import count, lowest
from kortspel.engine.layout import Candidates, Encoding, Layout, Part, Row, squashed
from kortspel.engine.sets import SeatSet, has, without, without_lowest
from kortspel.engine.state import left_of
from kortspel.stop_the_bus.encoders.candidates import (
    CANDIDATE,
    MEAN_LEVEL,
    NUM_CANDIDATES,
    ONE_UNKNOWN,
    TAKING_BLIND,
    VALUE,
    cards_in,
    pair_of,
    write_candidates,
)
from kortspel.stop_the_bus.ranking import strength
from kortspel.stop_the_bus.rules import bus_has_stopped
from kortspel.stop_the_bus.state import NUM_SWAPS, BusView

LAYOUT = Layout(
    Part("rivals", 3, "1 / the number of opponents still in; whether there is one; whether two"),
    Part("tokens", 4, "the seat's, the next player's, the poorest and richest opponent's: 1 - 1/t"),
    Part("stopped", 1, "whether the bus has stopped"),
    Part("last_to_play", 1, "whether the showdown follows this turn"),
    Part("first_turn", 1, "whether some player is yet to have a turn"),
    Part("laps", 2, "turns each so far as t / (t + 2), and left as t / (t + 1)"),
    Part("next_known", 3, "whether 1, 2 or 3 of the next player's cards are known"),
    Part("next_holds", 1, "the next player's strength if known, else how good it should be"),
    Part("alike", 2, "before a stop: the six cards' pairs of one rank, over 7, and suit, over 15"),
    Part("stand_pat", 1, "the rule option"),
    Part(
        "candidates",
        NUM_CANDIDATES * CANDIDATE.size,
        "the hand after each of the nine swaps, in action order, then the hand as it is",
    ),
)
_AT, _CANDIDATE_SIZE = LAYOUT.at, CANDIDATE.size


@compiled
def _write(view: BusView, row: Row) -> None:
    opponents = without(view.playing, view.seat)
    if has(view.playing, view.seat) and opponents:
        write_game(view, opponents, left_of(view.seat, opponents), row)
        write_candidates(view, opponents, row, _AT.candidates, _CANDIDATE_SIZE, _AT.alike)
    else:
        row[_AT.rivals] = 1.0


@inlined
def write_game(view: BusView, opponents: SeatSet, next_player: int, row: Row) -> None:
    players = count(view.playing)
    row[_AT.rivals] = 1 / (players - 1)
    row[_AT.rivals + 1] = players == 2
    row[_AT.rivals + 2] = players == 3

    poorest = richest = view.tokens[next_player]
    while opponents:
        tokens = view.tokens[lowest(opponents)]
        poorest, richest = min(poorest, tokens), max(richest, tokens)
        opponents = without_lowest(opponents)
    row[_AT.tokens] = squashed(view.tokens[view.seat] - 1, 1.0)
    row[_AT.tokens + 1] = squashed(view.tokens[next_player] - 1, 1.0)
    row[_AT.tokens + 2] = squashed(poorest - 1, 1.0)
    row[_AT.tokens + 3] = squashed(richest - 1, 1.0)

    stopped = bus_has_stopped(view)
    turns_left = max(view.max_turns * players - view.turns - 1, 0)
    row[_AT.stopped] = stopped
    row[_AT.last_to_play] = view.stopper == next_player if stopped else turns_left == 0
    row[_AT.first_turn] = view.turns + 1 < players
    row[_AT.laps] = squashed(view.turns, 2.0 * players)
    row[_AT.laps + 1] = squashed(turns_left, 1.0 * players)
    row[_AT.stand_pat] = view.stand_pat

    known = view.known[next_player]
    a, b, c = cards_in(known)
    if known:
        row[_AT.next_known + count(known) - 1] = 1.0
    if count(known) == 3:
        row[_AT.next_holds] = VALUE[strength(a, b, c)]
    elif count(known) == 2:
        row[_AT.next_holds] = MEAN_LEVEL[ONE_UNKNOWN + pair_of(a, b)]
    elif known:
        row[_AT.next_holds] = MEAN_LEVEL[TAKING_BLIND + rank_of(a)]


# A candidate's two scores are for going on and for stopping; keeping the hand is a stop.
_GO_ON = tuple(2 * swap for swap in range(NUM_SWAPS))
_STOP = tuple(2 * candidate + 1 for candidate in range(NUM_CANDIDATES))
CHOICES = Candidates(NUM_CANDIDATES, CANDIDATE.size, 2, _GO_ON + _STOP)
FEATURES = Encoding(LAYOUT, _write, 0.0, CHOICES)
