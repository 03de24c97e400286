"""A game between the user, in seat 0, and agents."""

from collections import deque
from collections.abc import Sequence
from dataclasses import asdict, replace
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from kortspel import KortspelError, Record
from kortspel.engine import chance
from kortspel.engine.actions import action_in_space, refusal
from kortspel.engine.game import Setup
from kortspel.engine.view import View
from kortspel.facade import core_of
from kortspel.interfaces import makers
from kortspel_agents import load
from kortspel_agents.checkpoint import FILE_NAME
from kortspel_app.table.frames import Camera, Frame

_USER = "player_0"
_FRAMES_AT_ONCE, _LINES_KEPT = 20, 80


class LiveTable:
    def __init__(
        self, setup: Setup, against: Sequence[str], seed: int | None, encoder: Any
    ) -> None:
        game, seats = setup.game, setup.num_players - 1
        if len(against) > seats:
            raise KortspelError(f"{len(against)} opponents need --players {len(against) + 1}.")
        seated = list(islice(cycle(against), seats))
        self._setup = setup
        self._agents = [load(name, game.name, encoder=encoder) for name in seated]
        self._adviser = load(against[0], game.name, 0, encoder=encoder)
        self._names = ["You", *(f"{_short(name)} {seat}" for seat, name in enumerate(seated, 1))]
        self._env = makers.env(
            game, {"num_players": setup.num_players, "on_illegal": "raise", **setup.rules}
        )
        self.turn = 0  # a message is answered only if it names the turn that it was sent on
        self.new_game(seed)
        if self._your_turn():  # compile now, not while the user waits for a card
            self.hint()

    def new_game(self, seed: int | None = None) -> list[Frame]:
        self._env.reset(seed)
        game_seed = self._env.record().seed
        for seat, agent in enumerate(self._agents):
            agent.reset(int(chance.derive(game_seed, chance.AGENT, seat)))
        self._camera = Camera(self._names, seat=0)
        self._log: deque[str] = deque(maxlen=_LINES_KEPT)
        self.turn += 1
        return self._let_agents_play(self._film())

    def move(self, action: Any, ms: Any) -> list[Frame]:
        """The user's action and how fast it came, or None where only agents are to play."""
        frames = []
        if self._your_turn():
            number = action_in_space(action, self._setup.game.num_actions)
            if number is None or number not in self._view().legal_actions:
                raise KortspelError(refusal(action, self._view()))
            if self._setup.game.time_move and ms is not None:
                core_of(self._env).time_next_move(ms)
            self._env.step(number)
            frames = self._film()
        elif action is not None or self._env.result:
            raise KortspelError("It is not your turn.")
        self.turn += 1
        return self._let_agents_play(frames)

    def _let_agents_play(self, frames: list[Frame]) -> list[Frame]:
        env = self._env
        while not (env.result or self._your_turn()) and len(frames) < _FRAMES_AT_ONCE:
            view = env.view(env.agent_selection)
            env.step(self._agents[view.seat - 1].act(view))
            frames += self._film()
        return frames

    def _film(self) -> list[Frame]:
        frames = self._camera.frames(core_of(self._env))
        for frame in frames:
            self._frame = frame
            self._log.extend(frame.lines)
        return frames

    def _your_turn(self) -> bool:
        return not self._env.result and self._env.agent_selection == _USER

    def _view(self) -> View:
        view: View = self._env.view(_USER)
        return view

    def status(self, frames: Sequence[Frame] = ()) -> dict[str, Any]:
        """All that the page is told. It is made from the user's view and from public events."""
        return {
            "mode": "play",
            "game": self._setup.game.name,
            "title": self._setup.game.title,
            "names": self._names,
            "turn": self.turn,
            "over": self._env.result is not None,
            "legal": self._view().legal_actions,
            "frames": [asdict(frame) for frame in frames],
            "frame": asdict(self._frame),
            "log": list(self._log),
        }

    def hint(self) -> dict[str, Any]:
        chances = self._adviser.probabilities(self._view())
        return {"turn": self.turn, "agent": _short(self._adviser.name), "chances": chances.tolist()}

    def record(self) -> Record:
        if not self._env.result:
            raise KortspelError("The record holds every card, so it waits until the game is over.")
        return replace(self._env.record(), players=tuple(self._names))


def _short(name: str) -> str:
    path = Path(name)
    return (path.parent.name if path.name == FILE_NAME else "") or path.stem or name
