"""Hints during a game, and afterwards the moves that cost most. Each comes with its reason."""

import warnings
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import NamedTuple, TypeVar

import numpy as np

from kortspel import KortspelError, Record, View
from kortspel.drawing.scene import Frame
from kortspel.engine.events import Event, read_events
from kortspel.engine.game import Setup
from kortspel.engine.memory import Origin
from kortspel.engine.structs import Structs
from kortspel.engine.views import ViewBatch
from kortspel.facade import core_of
from kortspel_agents import load
from kortspel_agents.agent import Turns
from kortspel_agents.loading import built_in
from kortspel_agents.policies.searching import Searching
from kortspel_app.table.games import GUIDES
from kortspel_app.table.opponents import SeatedAgents
from kortspel_app.table.playouts import Playout, Reason, Tried
from kortspel_app.table.replay import Camera

Item = TypeVar("Item")

USER = "player_0"
_DEALS = 400  # on which a move is played out
_STANDARD_ERRORS = 2.5  # a smaller lead than this may be chance
# So many moves in all, and so many that are the same mistake.
_WEIGHED, _SHOWN = (24, 8), (3, 2)
# Random keys. Figures from the deals that chose a move would flatter it.
_CHOOSING, _MEASURING = 0, 1


@dataclass(frozen=True)
class Decision:
    """A move of the user's."""

    view: View
    frame: Frame
    index: int  # of the frame, in the game's replay
    chapter: int  # the round or the pile, from 1
    played: int
    preferred: int  # by the adviser, without any search
    log_odds: float  # of that move against the one played
    events_before: int  # in the whole game


class Tip(NamedTuple):
    played: Tried
    better: Tried
    reason: Reason


class Coach:
    def __init__(self, setup: Setup, opponents: SeatedAgents) -> None:
        self._setup, self._guide = setup, GUIDES[setup.game.name]
        self._names = ["You", *opponents.names]
        self._adviser = load(built_in(self._guide.adviser, setup.game), setup.game.name, 0)
        adviser = core_of(self._adviser)
        with warnings.catch_warnings(action="ignore"):  # of other rules: the user did not choose it
            adviser.warn_of_other_rules(setup)
        self._search = Searching(adviser, _DEALS, "the coach", opponents.model(adviser)).search
        self.progress = 0.0  # of the review, from 0 to 1

    def hint(self, view: View) -> dict[str, object]:
        """The plain move, unless the coach can say why another is better."""
        plain_moves, chosen = self._guide.plain_moves(view), self._choose(view)
        tried = self._try(view, {chosen, *plain_moves})
        best = max((tried[action] for action in plain_moves), key=lambda each: each.mean)
        reason = None
        if tried[chosen].clearly_beats(best, _STANDARD_ERRORS) and chosen not in plain_moves:
            reason = self._guide.why_better(view, tried[chosen], best, self._names, is_hint=True)
        action = chosen if reason else best.action
        reason = reason or self._guide.why_plain(view, best, tried, self._names)
        name, _ = self._guide.tell_move(view, action, was_played=False)
        return {"action": action, "name": name, "effect": reason.text, "topic": reason.topic}

    def tip(self, view: View, played: int) -> Tip | None:
        """A clearly better move, by what the user could know and not by how the cards fell."""
        if (better := self._choose(view)) == played:
            return None
        tried = self._try(view, {played, better})
        if not tried[better].clearly_beats(tried[played], _STANDARD_ERRORS):
            return None
        reason = self._guide.why_better(view, tried[better], tried[played], self._names)
        return reason and Tip(tried[played], tried[better], reason)

    def review(
        self, record: Record, give_up: Callable[[], bool] = lambda: False
    ) -> dict[str, object]:
        events: list[Event] = []
        decisions = list(_until(give_up, self._decisions(record, events)))
        doubts = [each for each in decisions if each.log_odds]
        blamed = [d for d in doubts if not self._guide.spares(events[d.events_before :])]
        weighed, tips = _foremost(blamed, lambda d: d.log_odds, *_WEIGHED), {}
        for number, decision in enumerate(_until(give_up, weighed), 1):
            if tip := self.tip(decision.view, decision.played):
                tips[decision] = tip
            self.progress = number / len(weighed)
        costliest = _foremost(
            list(tips), lambda d: tips[d].better.mean - tips[d].played.mean, *_SHOWN
        )
        return {
            "agent": self._guide.adviser,
            "names": record.players,
            "decisions": len(decisions),
            "agreed": len(decisions) - len(doubts),
            "moves": [self._in_words(decision, tips[decision]) for decision in costliest],
        }

    def _decisions(self, record: Record, events: list[Event]) -> Iterator[Decision]:
        """Meanwhile it adds all that happens to `events`."""
        camera, index, chapter = Camera(record.players, seat=0), -1, 1
        for env, played in zip(record.replay(), [*record.actions, None], strict=True):
            events += core_of(env).last_events()
            if frames := camera.frames(env):
                frame, index = frames[-1], index + len(frames)
                chapter += sum(each.is_recap for each in frames)
            if played is not None and env.agent_selection == USER:
                view = env.view(USER)
                logs = np.log(self._adviser.probabilities(view) + 1e-30)
                doubt = int(logs.argmax()), logs.max() - logs[played]
                yield Decision(view, frame, index, chapter, played, *doubt, len(events))

    def _turn(self, view: View, rng_key: int) -> Turns:
        views = replace(ViewBatch.of(view, self._setup.game), origin=Origin())
        return Turns(views, np.array([rng_key]))

    def _choose(self, view: View) -> int:
        return int(self._search.choose(self._turn(view, _CHOOSING))[0])

    def _try(self, view: View, actions: set[int]) -> dict[int, Tried]:
        game, turn = self._setup.game, self._turn(view, _MEASURING)
        wanted = np.isin(range(game.num_actions), list(actions))[None]
        start = int(turn.views.records["num_events"][0])
        found: dict[int, list[Playout]] = {action: [] for action in actions}
        for games, first_moves in self._search.playouts(turn, wanted):
            states = Structs(game.state, games.states)
            standings = self._guide.standing(self._search, games)
            for row, action in enumerate(first_moves.tolist()):
                events = read_events(states[row].seen, start, game.event_kinds)
                found[action].append(Playout(standings[row], events))
        return {action: Tried(action, playouts) for action, playouts in found.items()}

    def _in_words(self, decision: Decision, tip: Tip) -> dict[str, object]:
        def move(tried: Tried) -> dict[str, object]:
            name, effect = self._guide.tell_move(decision.view, tried.action, tried is tip.played)
            return {"action": tried.action, "name": name, "effect": effect}

        return {
            "index": decision.index,
            "chapter": f"{self._guide.chapter.capitalize()} {decision.chapter}",
            "frame": asdict(decision.frame),
            "played": move(tip.played),
            "better": move(tip.better),
            "reason": tip.reason.text,
            "topic": tip.reason.topic,
            "cost": self._guide.name_cost(self._setup, tip.played.mean, tip.better.mean),
        }


def _until(give_up: Callable[[], bool], items: Iterable[Item]) -> Iterator[Item]:
    for item in items:
        if give_up():
            raise KortspelError("The table is closing.")
        yield item


def _foremost(
    decisions: Sequence[Decision], weight: Callable[[Decision], float], most: int, most_alike: int
) -> list[Decision]:
    chosen, alike = [], Counter[Hashable]()
    for decision in sorted(decisions, key=weight, reverse=True):
        kind = decision.played, decision.preferred
        alike[kind] += 1
        if alike[kind] <= most_alike:
            chosen.append(decision)
    return chosen[:most]
