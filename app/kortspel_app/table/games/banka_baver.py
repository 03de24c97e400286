"""Banka bäver at the table."""

from collections.abc import Mapping, Sequence

import numpy as np

from kortspel import View
from kortspel.banka_baver.rules import HESITATION_MS, POUNCE, SLAP, WAIT, slap_ms
from kortspel.banka_baver.state import BankaState
from kortspel.banka_baver.story import match_in
from kortspel.banka_baver.view import BankaBaverView
from kortspel.cards import DECK_SIZE
from kortspel.drawing.scene import Frame
from kortspel.engine.events import Event
from kortspel.engine.game import Setup
from kortspel_agents.agent import Numbers
from kortspel_app.table.guide import Guide, HouseRule, Level
from kortspel_app.table.playouts import Reason, Tried
from kortspel_app.table.reasons import banka_baver as reasons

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
        HouseRule("pounce", "Pouncing", {"Allowed": True, "Not allowed": False}),
        HouseRule(
            "early_penalty",
            "An early pounce costs",
            {"A turn": "turn", "A card": "card"},
            needs="pounce",
        ),
    )

    def lapse(self, view: View, meant: int, rng: np.random.Generator) -> int:
        return SLAP if meant == WAIT and rng.random() < _FOULS_AMONG_LAPSES else WAIT

    def lapse_chances(self, meant: Numbers) -> Numbers:
        fouls = _FOULS_AMONG_LAPSES * meant[:, WAIT]
        return np.column_stack([1 - fouls, fouls, 0 * fouls])

    def plain_moves(self, view: BankaBaverView) -> list[int]:
        return [SLAP if match_in(view.pile) else WAIT]

    def why_plain(
        self, view: BankaBaverView, move: Tried, others: Mapping[int, Tried], names: Sequence[str]
    ) -> Reason:
        return reasons.why_plain(view, move)

    def why_better(
        self,
        view: BankaBaverView,
        better: Tried,
        worse: Tried,
        names: Sequence[str],
        is_hint: bool = False,
    ) -> Reason | None:
        return reasons.why_better(view, better, worse, names, is_hint)

    def tell_move(self, view: BankaBaverView, action: int, was_played: bool) -> tuple[str, str]:
        return reasons.tell_move(view, action, was_played)

    def spares(self, later: Sequence[Event]) -> bool:
        """The user went on to win this pile."""
        return next((event.seat for event in later if event.kind == "take"), None) == 0

    def name_cost(self, setup: Setup, played: float, better: float) -> str:
        """A standing is on the scale of the shaped reward, from an equal share to all the cards."""
        cards = (better - played) * DECK_SIZE * (1 - 1 / setup.num_players)
        return f"On average that cost you {cards:.1f} cards."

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
