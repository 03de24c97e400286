"""A trained agent as a safetensors file: its weights, and all that is needed to play them."""

import hashlib
import json
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple, TypeVar

import numpy as np
import safetensors.numpy

from kortspel import __version__, files
from kortspel.documents import Document
from kortspel.engine.encoders import Encoder, get_encoder
from kortspel.engine.game import Game, Setup
from kortspel.engine.options import RuleOptions
from kortspel.errors import KortspelError, error_prefix, quoted, short_repr
from kortspel.interfaces.config import EnvConfig
from kortspel.user_code import Named, same_attribute
from kortspel_agents.networks.architecture import Architecture
from kortspel_agents.networks.layers import Weights
from kortspel_agents.networks.users import Module, UsersArchitecture
from kortspel_agents.stored.architectures import architecture_of
from kortspel_agents.stored.probes import checked_answers

_MAX_BYTES = 2**31
_KEY = "kortspel"

Stored = TypeVar("Stored", bound=Document)


def write_tensors(path: Path, tensors: dict[str, Any], document: Document) -> None:
    files.write_atomically(
        path, safetensors.numpy.save(tensors, {_KEY: json.dumps(document.to_dict())})
    )


def read_tensors(
    path: Path, kind: type[Stored], limit: int = _MAX_BYTES
) -> tuple[dict[str, Any], Stored]:
    """The tensors, all finite float32, and the document."""
    files.check_size(path, limit)
    try:
        with safetensors.safe_open(path, "numpy") as file:
            text = (file.metadata() or {}).get(_KEY, "null")
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except Exception as error:  # the library has no one class for a file that it cannot read
        if path.suffix == ".zip" or zipfile.is_zipfile(path):
            raise KortspelError(
                f"{path}: a zip, as Stable-Baselines3 and torch save, can run code when opened, "
                "so Kortspel does not open it. If you trust it, load it yourself, as in "
                "MaskablePPO.load(path), and give the model as the agent."
            ) from None
        raise KortspelError(f"{path}: not a whole safetensors file ({quoted(error)}).") from error
    document = kind.parse(files.parse_json(text, path), path)
    for name, tensor in tensors.items():
        if tensor.dtype != np.float32 or not np.isfinite(tensor).all():
            raise KortspelError(f"{path}: tensor {name!r} does not hold finite float32 numbers.")
    return tensors, document


def check_shapes(tensors: dict[str, Any], expected: dict[str, tuple[int, ...]]) -> None:
    for name in sorted(tensors.keys() | expected.keys()):
        found = tensors[name].shape if name in tensors else None
        if found != expected.get(name):
            raise KortspelError(f"tensor {name!r} has shape {found}, not {expected.get(name)}.")


MAX_BYTES = 128 * 2**20
FILE_NAME = "agent.safetensors"


@dataclass(frozen=True)
class Ancestor:
    """A checkpoint that training started from."""

    name: str
    steps: int  # its own, without those of its ancestors
    weights_sha256: str

    def __post_init__(self) -> None:
        """Checkpoints are shared, and a path would tell who made one. So the last part stays."""
        path = PureWindowsPath(self.name)  # which knows both kinds of slash
        object.__setattr__(
            self, "name", (path.parent if path.name == FILE_NAME else path).name or path.name
        )


@dataclass(frozen=True)
class Training:
    """How a checkpoint came about."""

    ancestry: tuple[Ancestor, ...] | None = ()  # the parent first; None if it is not known
    last_rollout: int = 0  # in steps, by which a run may pass its budget
    settings_sha256: str | None = None  # the same for all seeds of one config
    seed: int | None = None


NOT_RECORDED = Training(ancestry=None)


@dataclass(frozen=True)
class Metadata(Document):
    KIND = "checkpoint"

    game: str
    game_version: int
    rules: dict[str, object]
    num_players: list[int]
    encoder: str
    layout: dict[str, tuple[int, int]]
    network: str
    hidden: list[int]
    steps: int
    written_by: str
    options: dict[str, object] = field(default_factory=dict)  # of a user's own network
    met_held_out: list[str] = field(default_factory=list)
    training: Training = NOT_RECORDED
    answers: list[float] | None = None  # to the probes, if it needs a user's code


class OwnCode(NamedTuple):
    """What the user has named of their own. Importing what a file names would let it run code."""

    encoder: Encoder | None = None
    networks: Sequence[Named] = ()


NO_OWN_CODE = OwnCode()


@dataclass(frozen=True)
class Checkpoint:
    rules: RuleOptions
    num_players: tuple[int, ...]  # the table sizes that it learnt at, if they are known
    encoder: Encoder
    architecture: Architecture
    weights: Weights
    steps: int
    met_held_out: tuple[str, ...] = ()  # the held-out opponents that it is, or has learnt from
    training: Training = NOT_RECORDED
    run_folder: Path | None = None  # that it was read from, which tells its run if `seed` cannot

    @property
    def settings(self) -> EnvConfig:
        """The settings of the tables that it learnt at."""
        game = self.encoder.game
        sizes = self.num_players or game.usual_players
        options = {"num_players": sizes, "encoder": self.encoder, **self.rules}
        return EnvConfig.of(game, options, mixed=True)

    @property
    def needs_users_code(self) -> bool:
        return not self.encoder.built_in or isinstance(self.architecture, UsersArchitecture)

    @property
    def known_steps(self) -> int | None:
        """Its steps, or None for a module that was saved without them."""
        return None if (self.steps, self.training) == (0, NOT_RECORDED) else self.steps

    @property
    def total_steps(self) -> int | None:
        """Its steps and those of its ancestors, if they are known."""
        ancestry = self.training.ancestry
        return None if ancestry is None else self.steps + sum(each.steps for each in ancestry)

    def as_ancestry(self, name: str) -> tuple[Ancestor, ...] | None:
        """The ancestry of what starts from this checkpoint, if it is known."""
        if self.training.ancestry is None:
            return None
        return (Ancestor(name, self.steps, self.digest()), *self.training.ancestry)

    def answers(
        self, stored: Sequence[float] | None = None, module: "Module | None" = None
    ) -> list[float] | None:
        """What a user's code makes of the probes, checked as `checked_answers` says."""
        if not self.needs_users_code:
            return None
        return checked_answers(self.settings, self.architecture, self.weights, stored, module)

    def save(self, path: Path) -> None:
        game = self.encoder.game
        metadata = Metadata(
            game=game.name,
            game_version=game.version,
            rules=dict(self.rules),
            num_players=list(self.num_players),
            encoder=self.encoder.name,
            layout=_spans(self.encoder),
            network=self.architecture.kind,
            hidden=list(self.architecture.hidden),
            steps=self.steps,
            written_by=f"kortspel {__version__}",
            options=dict(self.architecture.options),
            met_held_out=list(self.met_held_out),
            training=self.training,
            answers=self.answers(),
        )
        write_tensors(path, self.weights, metadata)

    @classmethod
    def load(cls, path: Path, game: Game, own: OwnCode = NO_OWN_CODE) -> "Checkpoint":
        weights, stored = read_tensors(path, Metadata, MAX_BYTES)
        with error_prefix(path):
            if stored.game != game.name:
                raise KortspelError(
                    f"a checkpoint of {short_repr(stored.game)}, not of {game.name!r}."
                )
            game.check_version(stored.game_version)
            setup = Setup.of(game, next(iter(stored.num_players), game.usual_players), stored.rules)
            encoder = _encoder_for(stored, game, own.encoder)
            kind = _kind_for(stored, own.networks)
            architecture = architecture_of(kind, stored.hidden, encoder, stored.options)
            check_shapes(weights, architecture.shapes())
            players, met = tuple(stored.num_players), tuple(stored.met_held_out)
            checkpoint = cls(
                setup.rules,
                players,
                encoder,
                architecture,
                weights,
                stored.steps,
                met,
                stored.training,
            )
            checkpoint.answers(stored.answers)
        home = path.resolve().parents[path.parent.name == "snapshots"]
        is_in_a_run = path.name == FILE_NAME or path.parent.name == "snapshots"
        return replace(checkpoint, run_folder=home if is_in_a_run else None)

    @staticmethod
    def metadata_in(path: Path) -> Metadata:
        """What the file says of itself, which needs none of the user's code."""
        return read_tensors(path, Metadata, MAX_BYTES)[1]

    @classmethod
    def shipped(cls, path: Path, game: Game) -> "Checkpoint":
        """Opens one of our own checkpoints. Any that records no training began from scratch."""
        loaded = cls.load(path, game)
        return replace(loaded, training=Training()) if loaded.training == NOT_RECORDED else loaded

    def own_code(self) -> OwnCode:
        """What loads it again."""
        if isinstance(self.architecture, UsersArchitecture):
            return OwnCode(self.encoder, [self.architecture.own])
        return OwnCode(self.encoder)

    def digest(self) -> str:
        parts = (self.weights[name].tobytes() for name in sorted(self.weights))
        return hashlib.sha256(b"".join(parts)).hexdigest()


def _spans(encoder: Encoder) -> dict[str, tuple[int, int]]:
    return {name: (part.start, part.stop) for name, part in encoder.layout.items()}


def _encoder_for(stored: Metadata, game: Game, own: Encoder | None) -> Encoder:
    if stored.encoder in game.encoders:
        encoder = get_encoder(game, stored.encoder)
    elif own and not own.built_in:
        encoder = own
    else:
        raise KortspelError(
            f"trained with the encoder {short_repr(stored.encoder)}, which is not built in. Name "
            "it yourself: load(..., encoder=...) in Python, or --encoder on the command line."
        )
    if _spans(encoder) != stored.layout:
        raise KortspelError(f"its observations are not laid out as those of {encoder.name}.")
    _check_name(stored, stored.encoder, encoder.name)
    return encoder


def _kind_for(stored: Metadata, own: Sequence[Named]) -> str | Named:
    if ":" not in stored.network:
        return stored.network
    exact = [each for each in own if each.name == stored.network]
    if alike := exact or [each for each in own if same_attribute(each.name, stored.network)]:
        return alike[0]
    trained_with = f"trained with the network {short_repr(stored.network)}"
    if len(own) != 1:
        raise KortspelError(
            f"{trained_with}, which is not built in. Name it yourself: load(..., network=...) in "
            "Python, --network on the command line, or network.kind in a config."
        )
    _check_name(stored, stored.network, own[0].name)
    return own[0]


def _check_name(stored: Metadata, trained_with: str, given: str) -> None:
    if stored.answers is None and not same_attribute(trained_with, given):
        raise KortspelError(
            f"trained with {short_repr(trained_with)}, and too old to tell whether {given} plays "
            "alike. If it is the same code, give it that name again."
        )
