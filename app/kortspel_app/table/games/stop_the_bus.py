"""Stop the Bus at the table."""

from collections.abc import Callable
from itertools import takewhile

import numpy as np

from kortspel import View
from kortspel.cards import NAMES
from kortspel.drawing.scene import Frame
from kortspel.stop_the_bus.ranking import name_hand, strength
from kortspel.stop_the_bus.state import KEEP, NUM_SWAPS, asks_to_stop
from kortspel.stop_the_bus.view import StopTheBusView
from kortspel.stop_the_bus.words import CARD_LEFT, hand_after, name_move
from kortspel_agents.agent import AgentCore, Flags, Numbers
from kortspel_agents.games.stop_the_bus.search import LAPS_AHEAD, StrongestLast, tokens_lost
from kortspel_agents.search.determinizations import Determinizations
from kortspel_app.table.guide import Guide, HouseRule, Level


class StopTheBusGuide(Guide):
    blurb = "Swap cards, and do not be caught with the worst hand. Take your time."
    chapter = "round"
    adviser = "pretrained-v2"
    levels = (
        Level("Beginner", "Opponents who often make a careless swap.", ("greedy",), lapses=0.3),
        Level("Steady", "Opponents who always take the best swap they see.", ("greedy",)),
        Level("Champion", "The strongest trained agent, as in the benchmarks.", (adviser,)),
    )
    house_rules = (
        HouseRule(
            "tokens",
            "Tokens each",
            "The worst hand loses one. Without any, you are out.",
            {"1": 1, "2": 2, "3": 3, "5": 5},
        ),
        HouseRule(
            "stand_pat",
            "The last swap",
            "Whether the others must swap once more after a stop.",
            {"Compulsory": False, "May be declined": True},
        ),
    )
    measure, least_lead = "Your risk of losing a token in this round", 0.01

    def previews(self, view: View) -> dict[int, str]:
        assert isinstance(view, StopTheBusView)
        return {action: ". ".join(self.tell_move(view, action)) for action in view.legal_actions}

    def tell_move(
        self, view: StopTheBusView, action: int, was_played: bool = False
    ) -> tuple[str, str]:
        verb = "keeps" if action == KEEP else "makes"
        return name_move(view, action), f"That {verb} {name_hand(hand_after(view, action))}."

    def lapse(self, view: View, meant: int, rng: np.random.Generator) -> int:
        return int(rng.integers(NUM_SWAPS))

    def lapse_chances(self, meant: Numbers) -> Numbers:
        return (np.arange(meant.shape[1]) < NUM_SWAPS) / NUM_SWAPS

    def candidates(self, view: StopTheBusView, searched: Callable[[], int]) -> list[int]:
        """The strongest swaps and the search's move. Those that end the round come first."""
        ranked = sorted(view.legal_actions, key=lambda action: -_strength_after(view, action))
        stops = [action for action in ranked if view.stopper is None and asks_to_stop(action)]
        others = [action for action in ranked if action not in stops]
        moves = dict.fromkeys([*stops[:1], *others[: 1 if stops else 2], searched()])
        return sorted(moves, key=lambda action: action not in stops)

    def stand_in(self, adviser: AgentCore) -> AgentCore:
        return StrongestLast(adviser, adviser.choose)

    def goes_on(self, games: Determinizations) -> Flags:
        start = games.real.records[0]
        drags_on = games.public("turns") > start["turns"] + LAPS_AHEAD * int(start["num_players"])
        return np.asarray((games.public("round_start") == start["round_start"]) & ~drags_on)

    def standing(self, games: Determinizations) -> Numbers:
        """1 where the seat has lost no token."""
        return 1 - tokens_lost(games)[np.arange(len(games)), games.viewers]

    def figure(self, standing: float) -> str:
        return f"{1 - standing:.0%}"

    def seen(self, view: StopTheBusView) -> set[str]:
        return {*view.hand, *view.table, *(card for cards in view.known for card in cards)}

    def topic(self, view: StopTheBusView, advised: int, other: int) -> str | None:
        is_weaker = _strength_after(view, advised) < _strength_after(view, other)
        return CARD_LEFT if is_weaker else None

    def words(self, frame: Frame) -> str:
        """A showdown's news leaves out the last move, and its picture shows the hands."""
        last_move = takewhile(lambda line: " showed " not in line, frame.lines)
        return " ".join([*last_move, frame.news]) if frame.is_recap else frame.news


def _strength_after(view: StopTheBusView, action: int) -> int:
    return strength(*map(NAMES.index, hand_after(view, action)))
