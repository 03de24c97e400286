"""A trained agent as data: weights, and all that is needed to play them."""

import hashlib
import warnings
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from kortspel import __version__, files
from kortspel.engine.encoders import EncoderCore, get_encoder
from kortspel.engine.game import Game, Setup
from kortspel.engine.options import RuleOptions
from kortspel.errors import KortspelError, about, shown
from kortspel_agents.layers import Weights
from kortspel_agents.network import Architecture
from kortspel_agents.stored import parse_as
from kortspel_agents.tensor_files import check_shapes, read_tensors, write_tensors

FORMAT_VERSION = 1
MAX_BYTES = 128 * 2**20
FILE_NAME = "agent.safetensors"


@dataclass(frozen=True)
class _Metadata:
    game: str
    game_version: int
    rules: dict[str, Any]
    num_players: list[int]
    encoder: str
    layout: dict[str, tuple[int, int]]
    network: str
    hidden: list[int]
    steps: int
    written_by: str


@dataclass(frozen=True)
class Checkpoint:
    rules: RuleOptions
    num_players: tuple[int, ...]
    encoder: EncoderCore
    architecture: Architecture
    weights: Weights
    steps: int

    def save(self, path: Path) -> None:
        game = self.encoder.game
        metadata = _Metadata(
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
        )
        document = files.stamp("checkpoint", FORMAT_VERSION) | asdict(metadata)
        write_tensors(path, self.weights, document)

    @classmethod
    def load(cls, path: Path, game: Game, own_encoder: EncoderCore | None = None) -> "Checkpoint":
        weights, document = read_tensors(path, "checkpoint", FORMAT_VERSION, MAX_BYTES)
        stored = parse_as(_Metadata, document, path)
        with about(path):
            if stored.game != game.name:
                raise KortspelError(f"a checkpoint of {shown(stored.game)}, not of {game.name!r}.")
            game.check_version(stored.game_version)
            setup = Setup.of(game, next(iter(stored.num_players), None), stored.rules)
            encoder = _encoder_for(stored, game, own_encoder)
            architecture = Architecture.of(stored.network, stored.hidden, encoder)
            check_shapes(weights, architecture.shapes())
        players = tuple(stored.num_players)
        return cls(setup.rules, players, encoder, architecture, weights, stored.steps)

    def digest(self) -> str:
        parts = (self.weights[name].tobytes() for name in sorted(self.weights))
        return hashlib.sha256(b"".join(parts)).hexdigest()


def _spans(encoder: EncoderCore) -> dict[str, tuple[int, int]]:
    return {name: (part.start, part.stop) for name, part in encoder.layout.items()}


def _encoder_for(stored: _Metadata, game: Game, own: EncoderCore | None) -> EncoderCore:
    if stored.encoder in game.encoders:
        encoder = get_encoder(game, stored.encoder)
    elif own and not own.built_in:
        encoder = own
    else:  # importing what a file names would let the file run code
        raise KortspelError(
            f"trained with the encoder {shown(stored.encoder)}, which is not built in. Name it "
            "yourself: load(..., encoder=...) in Python, or --encoder on the command line."
        )
    if _spans(encoder) != stored.layout:
        raise KortspelError(f"its observations are not laid out as those of {encoder.name}.")
    if encoder.name.rpartition(":")[2] != stored.encoder.rpartition(":")[2]:  # modules may move
        trained_with = f"A checkpoint trained with the encoder {shown(stored.encoder)}"
        warnings.warn(f"{trained_with} plays with {encoder.name}.", stacklevel=2)
    return encoder
