"""Banka bäver at the table."""

from collections.abc import Callable, Sequence

import numpy as np

from kortspel import View
from kortspel.banka_baver.rules import HESITATION_MS, POUNCE, SLAP, WAIT, slap_ms
from kortspel.banka_baver.state import PILE, BankaState
from kortspel.banka_baver.story import match_in
from kortspel.banka_baver.view import BankaBaverView
from kortspel.banka_baver.words import DELIBERATE_FOUL
from kortspel.cards import pretty
from kortspel.drawing.scene import Frame
from kortspel.engine.events import Event
from kortspel.engine.game import Setup
from kortspel_agents.agent import AgentCore, Flags, Numbers
from kortspel_agents.loading import built_in
from kortspel_agents.search.determinizations import Determinizations
from kortspel_app.table.guide import Guide, HouseRule, Level

_FOULS_AMONG_LAPSES = 0.05
_SLOW_SLAP_MS = 300  # past `reaction_ms`; about one slap in fifty is slower still


class BankaBaverGuide(Guide):
    blurb = "Turn up cards, and be the first to slap a match. Quick hands win."
    chapter = "pile"
    adviser = "pretrained-v1"
    levels = (
        Level(
            "Beginner",
            "Slow opponents, who miss some matches and never pounce.",
            ("reflex",),
            {"reaction_ms": 625},
            lapses=0.25,
        ),
        Level(
            "Quick",
            "Opponents who slap in about half a second, and seldom miss.",
            ("reflex",),
            {"reaction_ms": 420},
            lapses=0.1,
        ),
        Level(
            "Sharp",
            "Opponents who remember the cards, and often pounce.",
            ("counter",),
            {"reaction_ms": 420},
            lapses=0.5,
        ),
        Level("Champion", "The strongest trained agent, as in the benchmarks.", (adviser,)),
    )
    house_rules = (
        HouseRule(
            "pounce",
            "Pouncing",
            "To go for the next card before it is shown.",
            {"Allowed": True, "Not allowed": False},
        ),
        HouseRule(
            "early_penalty",
            "An early pounce costs",
            "Now and then, a pounce lands before the card does.",
            {"A turn": "turn", "A card": "card"},
            needs="pounce",
        ),
    )
    measure, least_lead = "The cards that you hold once this pile is taken, on average", 0.1

    def lapse(self, view: View, meant: int, rng: np.random.Generator) -> int:
        return SLAP if meant == WAIT and rng.random() < _FOULS_AMONG_LAPSES else WAIT

    def lapse_chances(self, meant: Numbers) -> Numbers:
        fouls = _FOULS_AMONG_LAPSES * meant[:, WAIT]
        return np.column_stack([1 - fouls, fouls, 0 * fouls])

    def candidates(self, view: BankaBaverView, searched: Callable[[], int]) -> list[int]:
        order = (SLAP, WAIT, POUNCE) if match_in(view.pile) else (WAIT, POUNCE, SLAP)
        return [action for action in order if action in view.legal_actions]

    def stand_in(self, adviser: AgentCore) -> AgentCore:
        """It only slaps matches, so that no figure counts on a later trick."""
        return built_in("reflex", adviser.game)

    def prepare(self, guesses: Determinizations, setup: Setup) -> None:
        """A slap on this card takes as long as it does after a hint."""
        guesses.states["timed"], guesses.states["timed_ms"] = 1, self.helped_ms(setup)

    def goes_on(self, games: Determinizations) -> Flags:
        return np.asarray(games.public("piles_taken") == games.real.records["piles_taken"][0])

    def standing(self, games: Determinizations) -> Numbers:
        """By then the next pile's first card has been laid, which may have been the user's."""
        sizes, is_next_pile = games.public("size"), ~self.goes_on(games)
        has_laid = is_next_pile & (sizes[:, PILE] > 0) & (games.public("layer") == 0)
        return np.asarray(sizes[:, 0] + has_laid, np.float64)

    def figure(self, standing: float) -> str:
        return f"{standing:.1f}"

    def tell_move(self, view: BankaBaverView, action: int, was_played: bool) -> tuple[str, str]:
        if action == POUNCE:
            if not (coming := _coming(view)):
                return "Pounce", "Nobody has seen the next card."
            return (
                "Pounce",
                f"The next card has been seen before. {_matching([*view.pile, coming])}",
            )
        if match_in(view.pile):
            name = "Slap" if action == SLAP else "A miss" if was_played else "Let the match go"
        else:
            name = "Wait" if action == WAIT else "A foul" if was_played else "Foul on purpose"
            if action == SLAP and (paid := next(iter(view.stacks[0]), None)):
                return name, f"{_matching(view.pile)} The slap pays your {pretty(paid)}."
        return name, _matching(view.pile)

    def seen(self, view: BankaBaverView) -> set[str]:
        heaps = view.pile, view.penalty_cards, *view.stacks
        return {card for heap in heaps for card in heap if card}

    def topic(self, view: BankaBaverView, advised: int, other: int) -> str | None:
        pile = [*view.pile, _coming(view) or view.pile[-1]] if advised == POUNCE else view.pile
        return DELIBERATE_FOUL if advised != WAIT and not match_in(pile) else None

    def cue(self, view: BankaBaverView, action: int) -> str:
        top, button = pretty(view.pile[-1]), "Slap" if action == SLAP else "Pounce"
        return "" if action == WAIT else f"You pressed {button} while {top} was on top."

    def spares(self, later: Sequence[Event]) -> bool:
        """The user went on to win this pile."""
        return next((event.seat for event in later if event.kind == "take"), None) == 0

    def helped_ms(self, setup: Setup) -> float:
        """The opponents' mean time."""
        reactions = np.broadcast_to(setup.rules["reaction_ms"], setup.num_players)
        return float(reactions[1:].mean()) + HESITATION_MS

    def least_window_ms(self, state: BankaState) -> float:
        """A match stays until any opponent's hand would be down, so that the quicker slap wins.

        The bound is mostly the same, so it hardly tells how quick they will be.
        """
        view = state.seen
        seats = range(1, view.num_players) if view.match else ()
        times = (
            max(slap_ms(state, seat), view.reaction_ms[seat] + _SLOW_SLAP_MS) for seat in seats
        )
        with np.errstate(over="ignore"):  # the draws wrap around, which NumPy warns of
            return float(max(times, default=0))

    def remark(self, action: int, frame: Frame, helped_ms: float | None) -> str:
        if helped_ms is not None and action == SLAP and "match" in frame.topics:
            return f"After a hint or a pause, your slap counted as {helped_ms:.0f} ms."
        if action == POUNCE and frame.is_recap and "lay" not in frame.topics:
            return "Your pounce came to nothing: the pile went before the next card."
        return ""


def _coming(view: BankaBaverView) -> str | None:
    """The next card, if it has been seen before."""
    return None if view.next_to_lay is None else view.stacks[view.next_to_lay][0]


def _matching(pile: Sequence[str]) -> str:
    if match := match_in(pile):
        where = "the card under it" if match[0] == pile[-2] else "the bottom card"
        return f"{pretty(match[1])} matches {where}, {pretty(match[0])}."
    return f"{pretty(pile[-1])} is no match."
