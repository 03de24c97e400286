"""A game between the user, in seat 0, and agents."""

from collections import deque
from dataclasses import asdict, replace

from kortspel import CardEnv, KortspelError, Record, View
from kortspel.banka_baver.options import MAX_REACTION_MS
from kortspel.drawing.scene import Frame
from kortspel.engine.actions import action_in_space, refusal
from kortspel.engine.game import Setup
from kortspel.errors import real_number
from kortspel.facade import core_of
from kortspel.interfaces.config import EnvConfig
from kortspel.interfaces.table import Table
from kortspel_app.table.coach import USER, Coach
from kortspel_app.table.games import GUIDES
from kortspel_app.table.guide import Level
from kortspel_app.table.opponents import SeatedAgents, UsersCode
from kortspel_app.table.replay import Camera

_LINES_KEPT = 80
# Once the user is out, a reply holds about so many frames, or a skip passes so many.
_FRAMES_AT_ONCE, _FRAMES_IN_A_SKIP = 20, 2000


class LiveTable:
    def __init__(self, setup: Setup, level: Level, own: UsersCode | None = None) -> None:
        self.setup = setup
        self.level = level
        self._guide = GUIDES[setup.game.name]
        self._opponents = SeatedAgents(setup, level, own)
        self._coach = self.new_coach()
        self._names = ["You", *self._opponents.names]
        options = {"num_players": setup.num_players, "on_illegal": "raise", **setup.rules}
        self._env: CardEnv[View] = CardEnv(Table(EnvConfig.of(setup.game, options)))
        self._log: deque[str] = deque(maxlen=_LINES_KEPT)
        self._frames: list[Frame] = []  # all since the user's last message, for a page to show
        self._is_out = self._had_hint = False

    def new_coach(self) -> Coach:
        return Coach(self.setup, self._opponents)

    @property
    def is_over(self) -> bool:
        return self._env.result is not None

    def deal(self, seed: int | None = None) -> None:
        self._env.reset(seed)
        self._opponents.reset(self._env.record().seed)
        self._camera = Camera(self._names, seat=0)
        self._log.clear()
        self._begin_turn()
        self._film()
        self._let_agents_play(_FRAMES_AT_ONCE)

    def move(self, action: object, ms: object, paused: bool = False) -> None:
        """The user's action and how fast it came, or None where only agents are to play."""
        if not self._is_users_turn():
            if action is not None or self.is_over:
                raise KortspelError("It is not your turn.")
            self._begin_turn()
            self._let_agents_play(_FRAMES_AT_ONCE)
            return
        number = action_in_space(action, self.setup.game.num_actions)
        if number is None or number not in self._view().legal_actions:
            raise KortspelError(refusal(action, self._view()))
        helped_ms = None
        if self.setup.game.time_move and ms is not None:
            time = real_number("ms", ms, 0, MAX_REACTION_MS)
            if (self._had_hint or paused) and time < (least := self._guide.helped_ms(self.setup)):
                time = helped_ms = least
            core_of(self._env).time_next_move(time)
        self._env.step(number)
        self._begin_turn()
        self._film()
        self._let_agents_play(_FRAMES_AT_ONCE)
        first = self._frames[0]
        if remark := self._guide.remark(number, first, helped_ms):
            self._frames[0] = replace(first, news=f"{first.news} {remark}")

    def skip(self) -> None:
        """Play on without the user. A very long game takes several calls."""
        if not (self._is_out or self.is_over):
            raise KortspelError("You are still in the game, so it cannot be skipped.")
        self._let_agents_play(_FRAMES_IN_A_SKIP)
        self._frames = self._frames[-1:]

    def hint(self) -> dict[str, object]:
        if not self._is_users_turn():
            raise KortspelError("It is not your turn.")
        advice = self._coach.told(self._coach.hint(self._view())) | {"names": self._names}
        self._had_hint = True
        return advice

    def record(self) -> Record:
        if not self.is_over:
            raise KortspelError("The record holds every card, so it waits until the game is over.")
        return replace(self._env.record(), players=tuple(self._names))

    def summary(self) -> str:
        """A finished game in a line."""
        table = f"{self.setup.game.title}, {self.level.title}, {self.setup.num_players} players"
        return f"{table}: {self._last_frame.scene.caption}"

    def status(self, with_frames: bool) -> dict[str, object]:
        """All that the page is told. It shows no hidden card, and no opponent's secret choice."""
        view = self._view()
        return {
            "mode": "play",
            "game": self.setup.game.name,
            "title": self.setup.game.title,
            "level": self.level.title,
            "rules": dict(self.setup.rules),
            "names": self._names,
            "over": self.is_over,
            "legal": view.legal_actions,
            "moves": self._guide.previews(view),
            "least_window_ms": self._guide.least_window_ms(core_of(self._env).tables.state(0)),
            "frames": [asdict(frame) for frame in self._frames] if with_frames else [],
            "frame": asdict(self._last_frame),
            "log": list(self._log),
        }

    def _begin_turn(self) -> None:
        self._frames = []
        self._had_hint = False

    def _let_agents_play(self, most_frames: int) -> None:
        """Plays until the user is asked, which takes long only for a user who is out."""
        env = self._env
        while not (self.is_over or self._is_users_turn()):
            if self._is_out and len(self._frames) >= most_frames:
                return
            env.step(self._opponents.act(env.view(env.agent_selection)))
            self._film()

    def _film(self) -> None:
        for frame in self._camera.frames(self._env):
            self._frames.append(frame)
            self._last_frame = frame
            self._log.extend(frame.lines)
            self._is_out = "out" in frame.scene.places[0].tags

    def _is_users_turn(self) -> bool:
        return not self.is_over and self._env.agent_selection == USER

    def _view(self) -> View:
        return self._env.view(USER)
