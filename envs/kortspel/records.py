"""A game as a small JSON file: its seed and its actions, from which it replays exactly."""

import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from kortspel import files
from kortspel.engine.actions import refusal
from kortspel.engine.game import Setup
from kortspel.errors import MAX_SEED, KortspelError, about, listed, one_of, shown, whole_number
from kortspel.registry import get_game

if TYPE_CHECKING:
    from kortspel.interfaces.aec import CardEnv

FORMAT_VERSION = 1
MAX_BYTES = 32 * 2**20
MAX_STEPS = 1_000_000
_KEYS = (
    *("game", "game_version", "num_players", "rules", "seed", "position"),
    *("players", "actions", "slap_ms", "checks"),
)
# `checks` holds one of these per step: enough to find the step at which a file was damaged.
_CHECK_LETTERS = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-_"


@dataclass(frozen=True)
class Record:
    """Get one from `env.record()` or `Record.load`."""

    _setup: Setup = field(repr=False)
    seed: int
    actions: tuple[int, ...]
    players: tuple[str, ...]
    position: Mapping[str, Any] = field(default_factory=dict)
    slap_ms: Mapping[int, float] = field(default_factory=dict)  # measured times, by step

    def replay(self, **options: Any) -> Iterator["CardEnv"]:
        """Yield one AEC env, made with these options, after its reset and after each action."""
        from kortspel.interfaces.makers import Makers  # the envs import this module

        env = Makers(self._setup.game).env(self._setup.num_players, **self._setup.rules, **options)
        env.reset(self.seed, dict(self.position))
        yield env
        for step, action in enumerate(self.actions):
            if env.result:
                raise KortspelError(f"step {step + 1}: the game is already over.")
            view = env.view(env.agent_selection)
            if type(action) is not int or action not in view.legal_actions:
                raise KortspelError(f"step {step + 1}: {refusal(action, view)}")
            if step in self.slap_ms:
                env._step_timed(action, self.slap_ms[step])
            else:
                env.step(action)
            yield env

    def save(self, path: files.PathLike) -> None:
        files.write_json(files.as_path(path), self._as_dict(), indent=None)

    @classmethod
    def load(cls, path: files.PathLike) -> "Record":
        """Read a record, and play it through to see that it is whole."""
        path = files.as_path(path)
        stored = files.parse_json(files.read_text(path, MAX_BYTES), path)
        stored = files.check_stamp(stored, "record", FORMAT_VERSION, path)
        with about(path):
            return cls._from_dict(stored)

    def _as_dict(self) -> dict[str, Any]:
        return files.stamp("record", FORMAT_VERSION) | {
            "game": self._setup.game.name,
            "game_version": self._setup.game.version,
            "num_players": self._setup.num_players,
            "rules": dict(self._setup.rules),
            "seed": self.seed,
            "position": self.position,
            "players": self.players,
            "actions": self.actions,
            "slap_ms": sorted(self.slap_ms.items()),
            "checks": "".join(self._checks()),
        }

    def _checks(self) -> Iterator[str]:
        """A letter for the start and for each step, from all that has led up to it."""
        whole_number("The number of steps in a record", len(self.actions), 0, MAX_STEPS)
        rules = sorted(self._setup.rules.items())
        crc = zlib.crc32(repr((self.seed, self._setup.num_players, rules)).encode())
        for step, env in enumerate(self.replay()):
            state = env._tables.states[0]
            action = self.actions[step - 1] if step else 0
            events = state["events"][: state["num_events"]].astype("<i4").tobytes()
            crc = zlib.crc32(bytes([action]) + events, crc)
            yield _CHECK_LETTERS[crc % len(_CHECK_LETTERS)]

    @classmethod
    def _from_dict(cls, stored: dict[str, Any]) -> "Record":
        for key in stored:
            one_of("key", key, _KEYS)
        if missing := [key for key in _KEYS if key not in stored]:
            raise KortspelError(f"{missing[0]} is missing.")
        for key, kind in (("rules", dict), ("position", dict), ("checks", str)):
            if not isinstance(stored[key], kind):
                raise KortspelError(f"{key} must be a {kind.__name__}, not {shown(stored[key])}.")
        game = get_game(stored["game"])
        game.check_version(stored["game_version"])
        setup = Setup.of(game, stored["num_players"], stored["rules"])
        for key in stored["position"]:
            one_of("position key", key, game.position_keys)
        players = listed("players", stored["players"], setup.num_players)
        if not all(isinstance(name, str) for name in players):
            raise KortspelError("players must be names.")
        actions = listed("actions", stored["actions"])
        times = [listed("slap_ms", pair, 2) for pair in listed("slap_ms", stored["slap_ms"])]
        if times and not game.time_move:
            raise KortspelError(f"slap_ms has no meaning in {game.title}.")
        record = cls(
            _setup=setup,
            seed=whole_number("seed", stored["seed"], 0, MAX_SEED),
            actions=tuple(actions),
            players=tuple(name.encode("utf-8", "replace").decode() for name in players),
            position=stored["position"],
            slap_ms={whole_number("a timed step", s, 0, len(actions) - 1): ms for s, ms in times},
        )
        for step, letter in enumerate(record._checks()):
            if stored["checks"][step : step + 1] != letter:
                raise KortspelError(f"step {step}: the game no longer goes as it was recorded.")
        if len(stored["checks"]) > len(actions) + 1:
            raise KortspelError(f"step {len(actions) + 1}: the actions stop short of the game.")
        return record
