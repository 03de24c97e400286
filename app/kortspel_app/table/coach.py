"""Hints during a game, and afterwards the moves that cost most.

Each sets two moves side by side, with a figure and a played-out game for each. It gives no reason
of its own making, so all that it says has happened in one of those games.
"""

import warnings
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import NamedTuple, TypeVar

import numpy as np

from kortspel import KortspelError, Record, View
from kortspel.cards import NAMES
from kortspel.drawing.scene import Frame
from kortspel.engine.chance import DEAL, derive
from kortspel.engine.events import Event
from kortspel.engine.game import Setup
from kortspel.engine.memory import Origin
from kortspel.engine.tables import Tables
from kortspel.engine.views import ViewBatch
from kortspel.facade import core_of
from kortspel.interfaces.config import EnvConfig
from kortspel.interfaces.table import Table
from kortspel_agents import load
from kortspel_agents.agent import Turns
from kortspel_agents.loading import built_in
from kortspel_agents.policies.searching import Searching
from kortspel_app.table.games import GUIDES
from kortspel_app.table.opponents import SeatedAgents
from kortspel_app.table.playouts import Line, Tried, play_out, typical_guess
from kortspel_app.table.replay import Camera

Item = TypeVar("Item")

USER = "player_0"
GUESSES = 400  # at the hidden cards, on each of which every move is played out
# So many moves in all, and so many that are the same mistake.
_WEIGHED, _SHOWN = (24, 8), (3, 2)
# Random keys. Figures from the deals on which the search chose a move would flatter it.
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


class Contrast(NamedTuple):
    view: View
    advised: Tried
    other: Tried
    differ: bool  # whether the advised move is clearly the better

    @property
    def lines(self) -> tuple[Line, Line]:
        guess = typical_guess(self.advised, self.other, self.differ)
        return self.advised.line(guess), self.other.line(guess)


class Coach:
    def __init__(self, setup: Setup, opponents: SeatedAgents) -> None:
        self._setup, self._guide = setup, GUIDES[setup.game.name]
        self._names = ["You", *opponents.names]
        self._adviser = load(built_in(self._guide.adviser, setup.game), setup.game.name, 0)
        adviser = core_of(self._adviser)
        with warnings.catch_warnings(action="ignore"):  # of other rules: the user did not choose it
            adviser.warn_of_other_rules(setup)
        model = opponents.model(adviser)
        self._search = Searching(adviser, GUESSES, "the coach", model).search
        self._agents = self._guide.stand_in(adviser), model
        self.progress = 0.0  # of the review, from 0 to 1

    def _advise(self, view: View, played: int | None = None) -> tuple[Tried, list[Tried]]:
        """The one rule for hints and tips: the simplest move that no other clearly beats."""
        moves = self._guide.candidates(view, lambda: self._searched(view))
        tried = self.try_out(
            view, list(dict.fromkeys(moves if played is None else [*moves, played]))
        )
        best = max((each for each in tried if each.action in moves), key=lambda each: each.mean)
        return next(each for each in tried if not self._beats(best, each)), tried

    def _beats(self, better: Tried, other: Tried) -> bool:
        return better.clearly_beats(other, self._guide.least_lead)

    def hint(self, view: View) -> Contrast:
        """The advised move beside the next best."""
        advised, tried = self._advise(view)
        other = max((each for each in tried if each is not advised), key=lambda each: each.mean)
        return Contrast(view, advised, other, self._beats(advised, other))

    def tip(self, view: View, played: int) -> Contrast | None:
        """A clearly better move, by what the user could know and not by how the cards fell."""
        advised, tried = self._advise(view, played)
        other = next(each for each in tried if each.action == played)
        return Contrast(view, advised, other, True) if self._beats(advised, other) else None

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
            list(tips), lambda d: tips[d].advised.mean - tips[d].other.mean, *_SHOWN
        )
        moves = [
            {"index": each.index, "chapter": f"{self._guide.chapter.capitalize()} {each.chapter}"}
            | {"frame": asdict(each.frame), **self.told(tips[each], was_played=True)}
            for each in costliest
        ]
        return {"names": record.players, "decisions": len(decisions), "moves": moves}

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

    def _searched(self, view: View) -> int:
        return int(self._search.choose(self._turn(view, _CHOOSING))[0])

    def try_out(self, view: View, moves: Sequence[int]) -> list[Tried]:
        ((_, beliefs),) = self._search.beliefs(self._turn(view, _MEASURING))
        numbers = np.arange(GUESSES)
        guesses, _ = beliefs.deal(0 * numbers, numbers, derive(_MEASURING, DEAL, numbers))
        self._guide.prepare(guesses, self._setup)
        return play_out(guesses, moves, self._agents, self._guide.goes_on, self._guide.standing)

    def told(self, contrast: Contrast, was_played: bool = False) -> dict[str, object]:
        """What the page shows of it."""
        view, advised, other, differ = contrast
        guide, sides = self._guide, []
        for tried, line in zip((advised, other), contrast.lines, strict=True):
            name, effect = guide.tell_move(view, tried.action, was_played and tried is other)
            move = {"action": tried.action, "name": name, "effect": effect}
            sides.append(move | {"figure": guide.figure(tried.mean)} | self._story(line))
        share = np.mean(advised.standings > other.standings)
        note = "The two moves are about as good. Here is one way that each goes on."
        if differ:
            note = f"The advised move did better in {share:.0%} of the trials, as it does here."
        return {
            "measure": guide.measure,
            "moves": sides,
            "differ": differ,
            "note": note,
            "guessed": sorted(set(NAMES) - guide.seen(view)),
            "topic": guide.topic(view, advised.action, other.action),
        }

    def _story(self, line: Line) -> dict[str, object]:
        """A line in the replay's words, with the picture that it ends on."""
        tables = Tables([self._setup], 1)
        tables.states[:], tables.seeded = line.start, True
        options = {"num_players": self._setup.num_players, **self._setup.rules}
        table = Table(EnvConfig.of(self._setup.game, options), tables)
        camera, steps, frames = Camera(self._names, 0, table), [], list[Frame]()
        for action in line.actions:
            if (view := table.view(0)).to_act == 0 and (cue := self._guide.cue(view, action)):
                steps.append({"text": cue, "is_cue": True})
            table.step(action)
            for frame in camera.frames_at(table):
                if not any(each.is_recap for each in frames[-1:]):
                    frames.append(frame)
                    steps.append({"text": self._guide.words(frame), "is_cue": False})
        return {"steps": steps, "end": asdict(frames[-1].scene)}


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
