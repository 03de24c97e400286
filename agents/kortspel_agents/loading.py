"""From the way a user names an agent to the agent."""

import copy
import os
import re
from pathlib import Path
from typing import Any

from kortspel import files, user_code
from kortspel.engine.encoders import Encoder, get_encoder
from kortspel.engine.game import Game
from kortspel.errors import KortspelError, is_list, nearest, shown, true_or_false
from kortspel.registry import get_game
from kortspel_agents.agent import Agent
from kortspel_agents.baselines.catalogue import baselines_of
from kortspel_agents.baselines.scripted import Scripted, scripted_names
from kortspel_agents.baselines.search import Search
from kortspel_agents.checkpoint import FILE_NAME, Checkpoint
from kortspel_agents.sb3_models import SB3Model, is_sb3_model
from kortspel_agents.trained import Trained
from kortspel_agents.users import FromPolicy, Policy, UsersAgent

_SEARCH = re.compile(r"search(?::([0-9]{1,12}))?")


def load(
    agent: Any,
    game: str,
    seed: int | None = None,
    *,
    deterministic: bool = False,
    encoder: Any = None,
) -> Agent:
    """An agent from its name, the path of a checkpoint or a run, or `module:attribute`.

    "search:500" sets the search budget. `seed` seeds the choices that `act` makes. With
    `deterministic`, a checkpoint plays its best move rather than sampling. `encoder` is needed
    only for a checkpoint that was trained with your own.
    """
    found_game = get_game(game)
    own_encoder = None if encoder is None else get_encoder(found_game, encoder)
    loaded = copy.copy(resolve(agent, found_game, own_encoder))
    if true_or_false("deterministic", deterministic) and isinstance(loaded, Trained | SB3Model):
        loaded._deterministic = True
    loaded._memory = {}
    loaded.reset(seed)
    return loaded


def from_policy(
    choose: Policy, game: str, encoder: Any = "features", name: str = "policy"
) -> Agent:
    """An agent from `choose(observations, masks)`, which returns one action per row."""
    if not callable(choose):
        raise KortspelError(f"choose must be a function of (obs, masks), not {shown(choose)}.")
    return FromPolicy(choose, get_encoder(get_game(game), encoder), str(name))


def built_in_names(game: Game) -> list[str]:
    searching = ["search"] if baselines_of(game).playouts else []
    trained = ["pretrained"] if _pretrained_file(game).exists() else []
    return [*scripted_names(game), *searching, *trained]


def is_path(text: str, game: Game) -> bool:
    """Whether a name is to be looked for on disk."""
    named = text in built_in_names(game) or _SEARCH.fullmatch(text)
    return not (named or user_code.is_reference(text))


def resolve_all(agents: Any, game: Game, own_encoder: Encoder | None = None) -> list[Agent]:
    """One agent, or a list of them."""
    wanted = list(agents) if is_list(agents) else [agents]
    if not wanted:
        raise KortspelError("The list of agents is empty.")
    return [resolve(agent, game, own_encoder) for agent in wanted]


def resolve(agent: Any, game: Game, own_encoder: Encoder | None = None) -> Agent:
    if isinstance(agent, Agent):
        if agent._game is not game:
            raise KortspelError(f"{agent.name} plays {agent._game.title}, not {game.title}.")
        return agent
    if isinstance(agent, os.PathLike) or (isinstance(agent, str) and is_path(agent, game)):
        return Trained(Checkpoint.load(_file_of(agent, game), game, own_encoder), os.fspath(agent))
    if is_sb3_model(agent):
        return SB3Model(agent, game, type(agent).__name__, own_encoder)
    if not isinstance(agent, str):
        if not isinstance(agent, type) and not hasattr(agent, "act"):
            raise KortspelError(f"{shown(agent)} is not an agent: it has no act(view) method.")
        kind = agent if isinstance(agent, type) else type(agent)
        return _users(agent, game, str(getattr(agent, "name", kind.__name__)))
    if agent in scripted_names(game):
        return Scripted(game, agent)
    if agent == "pretrained":
        return Trained(Checkpoint.load(_pretrained_file(game), game), agent)
    if search := _SEARCH.fullmatch(agent):
        if not (playouts := baselines_of(game).playouts):
            raise KortspelError(f"{game.title} has no search agent.")
        return Search(game, playouts, int(search[1]) if search[1] else None)
    return _users(user_code.look_up(agent), game, agent, own_encoder)


def _users(found: Any, game: Game, name: str, own_encoder: Encoder | None = None) -> Agent:
    ready = not isinstance(found, type) and (hasattr(found, "act") or is_sb3_model(found))
    factory = None if ready else found
    own = user_code.call(factory, name) if factory is not None else found
    if is_sb3_model(own):
        return SB3Model(own, game, name, own_encoder)
    if not isinstance(own, Agent):
        return UsersAgent(game, name, own, factory)
    renamed = copy.copy(resolve(own, game))
    renamed.name = name
    return renamed


def _pretrained_file(game: Game) -> Path:
    return Path(__file__).parent / "pretrained" / f"{game.name}.safetensors"


def _file_of(agent: files.PathLike, game: Game) -> Path:
    path = files.as_path(agent)
    if os.path.isdir(path):
        return path / FILE_NAME
    if path.suffix == ".py":
        raise KortspelError(f"{path}: name the agent in it, as in {path.stem}:MyAgent.")
    if os.path.exists(path):
        return path
    names = built_in_names(game)
    guess = nearest(path.name, names) if not path.suffix else None
    raise KortspelError(
        f"There is no agent {os.fspath(agent)[:300]!r}: no such file or folder. "
        + (f"Did you mean {guess!r}? " if guess else "")
        + f"Give a checkpoint, a run's folder, module:attribute, or one of {', '.join(names)}."
    )
