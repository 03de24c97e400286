"""A game as a small JSON file: its seed and its actions, from which it replays exactly."""

import struct
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self, TypeVar

from kortspel import files
from kortspel.documents import Document, Row, as_table, save_by_ending
from kortspel.engine.events import kind_of, logged
from kortspel.engine.game import Setup, get_game
from kortspel.errors import MAX_SEED, KortspelError, error_prefix, listed, one_of, whole_number
from kortspel.interfaces.config import EnvConfig
from kortspel.interfaces.table import Table

MAX_BYTES = 32 * 2**20
MAX_STEPS = 1_000_000
# `checks` holds one of these per step: enough to find the step at which a file was damaged.
_CHECK_LETTERS = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-_"


@dataclass(frozen=True)
class RecordFile(Document):
    KIND = "record"

    game: str
    game_version: Any
    num_players: Any
    rules: dict[str, object]
    seed: Any
    position: dict[str, object]
    players: tuple[str, ...]
    actions: tuple[Any, ...]  # playing them checks them
    slap_ms: list[tuple[Any, Any]]
    checks: str


@dataclass(frozen=True)
class Recording:
    """What a `Record` holds, and its file."""

    setup: Setup = field(repr=False)
    seed: int
    actions: tuple[int, ...]
    players: tuple[str, ...]
    position: Mapping[str, object] = field(default_factory=dict)
    slap_ms: Mapping[int, float] = field(default_factory=dict)  # measured times, by step

    def save(self, path: files.PathLike) -> None:
        """Write it as JSON, unless its name ends in `.csv` or `.html`."""
        save_by_ending(self, files.as_path(path), self.save_json)

    def save_json(self, path: Path) -> None:
        files.check_replaceable(path, "record")
        files.write_json(path, as_stored(self).to_dict(), indent=None)

    def rows(self) -> list[Row]:
        """A dict for each decision, with its `step` and its `action`."""
        return as_table({"step": n, "action": each} for n, each in enumerate(self.actions, 1))

    @classmethod
    def load(cls, path: files.PathLike) -> Self:
        """Read a record, and play it through to see that it is whole."""
        path = files.as_path(path)
        stored = RecordFile.parse(files.parse_json(files.read_text(path, MAX_BYTES), path), path)
        with error_prefix(path):
            game = get_game(stored.game)
            game.check_version(stored.game_version)
            setup = Setup.of(game, stored.num_players, stored.rules)
            listed("players", stored.players, setup.num_players)
            for key in stored.position:
                one_of("position key", key, game.position_keys)
            if stored.slap_ms and not game.time_move:
                raise KortspelError(f"slap_ms has no meaning in {game.title}.")
            last = len(stored.actions) - 1
            times = {whole_number("a timed step", at, 0, last): ms for at, ms in stored.slap_ms}
            seed = whole_number("seed", stored.seed, 0, MAX_SEED)
            players = tuple(name.encode("utf-8", "replace").decode() for name in stored.players)
            record = cls(setup, seed, stored.actions, players, stored.position, times)
            _verify(record, stored.checks)
        return record


Recorded = TypeVar("Recorded", bound=Recording)


def recorded(kind: type[Recorded], table: Table) -> Recorded:
    """The game so far."""
    seed = table.state.seed
    if table.position is None:
        raise KortspelError("A game made from a view has no start to be replayed from.")
    actions, players = tuple(table.actions), tuple(table.seats)
    return kind(table.config.setup, seed, actions, players, table.position, dict(table.slap_ms))


def table_for(record: Recording, options: Mapping[str, object]) -> Table:
    setup = record.setup
    given = dict(num_players=setup.num_players, **setup.rules, **options)
    return Table(EnvConfig.of(setup.game, given))


def moves_at(record: Recording, table: Table) -> Iterator[int]:
    """Each action, checked and timed, for the caller to play."""
    for step, action in enumerate(record.actions):
        with error_prefix(f"step {step + 1}"):
            table.check_legal(action)
        if step in record.slap_ms:
            table.time_next_move(record.slap_ms[step])
        yield action


def as_stored(record: Recording) -> RecordFile:
    setup = record.setup
    return RecordFile(
        game=setup.game.name,
        game_version=setup.game.version,
        num_players=setup.num_players,
        rules=dict(setup.rules),
        seed=record.seed,
        position=dict(record.position),
        players=record.players,
        actions=record.actions,
        slap_ms=sorted(record.slap_ms.items()),
        checks="".join(_checks(record)),
    )


def _checks(record: Recording) -> Iterator[str]:
    """A letter for the start and for each step, from all that has led up to it."""
    whole_number("The number of steps in a record", len(record.actions), 0, MAX_STEPS)
    setup = record.setup
    rules = sorted(setup.rules.items())
    crc = zlib.crc32(repr((record.seed, setup.num_players, rules)).encode())
    table = table_for(record, {})
    table.reset(record.seed, record.position)
    crc = zlib.crc32(bytes([0]) + _checked_events(table), crc)
    yield _CHECK_LETTERS[crc % len(_CHECK_LETTERS)]
    for action in moves_at(record, table):
        table.step(action)
        crc = zlib.crc32(bytes([action]) + _checked_events(table), crc)
        yield _CHECK_LETTERS[crc % len(_CHECK_LETTERS)]


def _verify(record: Recording, checks: str) -> None:
    for step, letter in enumerate(_checks(record)):
        if checks[step : step + 1] != letter:
            raise KortspelError(f"step {step}: the game no longer goes as it was recorded.")
    if len(checks) > (steps := len(record.actions) + 1):
        raise KortspelError(f"step {steps}: the actions stop short of the game.")


def _checked_events(table: Table) -> bytes:
    """The events of the last move, as the engine logs them."""
    state, kinds = table.state, table.config.game.event_kinds
    events = (logged(state.seen, i) for i in range(state.move_start, state.seen.num_events))
    return b"".join(struct.pack("<i", event) for event in events if kinds[kind_of(event)].checked)
