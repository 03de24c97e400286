"""From the way a user names an agent to the agent, and which held-out opponents it has met."""

import os
import re
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from kortspel import files, user_code
from kortspel.engine.encoders import get_encoder
from kortspel.engine.game import Game, get_game
from kortspel.errors import (
    KortspelError,
    is_list,
    listed,
    nearest,
    real_number,
    short_repr,
    true_or_false,
)
from kortspel.facade import core_of
from kortspel_agents.adapters.openspiel import OpenSpielPolicy, is_openspiel_policy
from kortspel_agents.adapters.own_code import (
    NOT_AN_AGENT,
    FromPolicy,
    FromPolicyWithState,
    Policy,
    RecurrentPolicy,
    looks_like_an_agent,
    users_agent,
)
from kortspel_agents.adapters.sb3_models import SB3Model, is_sb3_model
from kortspel_agents.agent import Agent, AgentCore
from kortspel_agents.description import agents_of
from kortspel_agents.policies.mixed import Mixture
from kortspel_agents.policies.scripted import Scripted, scripted_names
from kortspel_agents.policies.searching import FlatSearch, Searching
from kortspel_agents.policies.trained import Trained
from kortspel_agents.stored.checkpoint import FILE_NAME, NO_OWN_CODE, Checkpoint, OwnCode
from kortspel_agents.stored.runs import SWEEP_FILE


def member(game: Game, name: str) -> AgentCore:
    if path := agents_of(game).trained_opponents.get(name):
        return Trained(Checkpoint.shipped(path, game), name)
    return Scripted(game, name)


def warn_of_held_out(names: tuple[str, ...], stacklevel: int) -> None:
    if names:
        warnings.warn(
            f"Held out for scoring: {', '.join(names)}. An agent that is trained or selected "
            "against such an opponent, or learns from one that was, has no fair held-out score, "
            "and is on no track.",
            stacklevel=stacklevel + 1,
        )


_SEARCH = re.compile(r"search(?::([0-9]{1,12}))?")
_WITH_SEARCH = re.compile(r"(.+)\+search(?::([^/\\]*))?", re.DOTALL)
# Each name, and how its file's name ends. A later one has a higher score.
_PRETRAINED = {
    "pretrained": "",
    "pretrained-v0": "",
    "robust-v1": "-robust-v1",
    "pretrained-v1": "-v1",
    "pretrained-v2": "-v2",
}
_HERE = Path()
_ROUNDING = 1e-9  # by which a solver's weight may fall below 0


def load(
    agent: object,
    game: str | None = None,
    seed: int | None = None,
    *,
    deterministic: bool = False,
    encoder: object = None,
    network: object = None,
) -> Agent:
    """An agent that is ready to act.

    Args:
        agent: A built-in's name, the path of a checkpoint or a run, `module:attribute`, or your
            own object, such as a Stable-Baselines3 model or an OpenSpiel policy.
            "search:500" sets the search budget. "+search" or "+search:100" after a
            checkpoint lets it search.
        game: The game's name. A checkpoint or a run knows its own.
        seed: Seeds the choices that `act` makes.
        deterministic: A checkpoint, or your own agent with probabilities, then plays its likeliest
            move, rather than sampling. With "+search", its moves no longer depend on the seed.
        encoder: Needed only for a checkpoint that was trained with your own encoder.
        network: Needed only for a checkpoint of your own network. Give its class, or its
            `module:attribute`. If you give a list, the class that the checkpoint names is used.
    """
    found_game = _game_of(agent) if game is None else get_game(game)
    own_encoder = None if encoder is None else get_encoder(found_game, encoder)
    networks = [] if network is None else network if is_list(network) else [network]
    own = OwnCode(own_encoder, [user_code.Named.of(each) for each in networks])
    loaded = resolve(agent, found_game, own).fresh_copy()
    if true_or_false("deterministic", deterministic):
        for each in loaded.members():
            each.deterministic = True
    return Agent(loaded, seed)


def _game_of(agent: object) -> Game:
    """The game of an agent that knows it."""
    if isinstance(agent, Agent):
        return core_of(agent).game
    if isinstance(agent, str | os.PathLike):
        text = without_search(os.fsdecode(agent))
        if os.path.exists(path := files.as_path(text)):
            return get_game(
                Checkpoint.metadata_in(path / FILE_NAME if path.is_dir() else path).game
            )
    raise KortspelError(
        f"{short_repr(agent)} is not a checkpoint or a run that exists. For any other agent, name "
        'the game too, as in load("greedy", "stop_the_bus").'
    )


def mixture(agents: Sequence[object], game: str, weights: ArrayLike | None = None) -> Agent:
    """An agent that draws one of several for each seat, and keeps it for the game or the match.

    Args:
        agents: The members: a list of anything that `load` takes.
        game: The game's name.
        weights: A number of 0 or more for each member, to which its chance is in proportion. By
            default they are equal.
    """
    found, wanted = get_game(game), listed("agents", agents)
    given = [1] * len(wanted) if weights is None else listed("weights", weights, len(wanted))
    shares = [max(real_number("Each weight", each, -_ROUNDING, 1e300), 0) for each in given]
    if not sum(shares):
        raise KortspelError("A mixture needs a member with a weight above 0.")
    loaded: dict[object, AgentCore] = {}
    chances: dict[AgentCore, float] = {}
    for agent, share in zip(wanted, shares, strict=True):
        if (key := identity_of(agent)) not in loaded:
            loaded[key] = resolve(agent, found)
        for each, chance in loaded[key].members().items() if share else ():
            chances[each] = chances.get(each, 0) + chance * share / sum(shares)
    return Agent(Mixture(chances))


def identity_of(agent: object) -> object:
    """A key that is equal for two mentions of one agent, so that it is loaded once."""
    return os.fspath(agent) if isinstance(agent, str | os.PathLike) else id(agent)


def from_policy(
    choose: Policy | RecurrentPolicy,
    game: str,
    encoder: object = "features",
    name: str = "policy",
    *,
    initial_state: ArrayLike | None = None,
) -> Agent:
    """An agent from a function that chooses for many observations at once.

    Args:
        choose: `choose(observations, masks)` returns an action for each row, or probabilities of
            shape `(N, actions)`. With an initial state, `choose(observations, masks, state)`
            returns those and the next state.
        game: The game's name.
        encoder: Makes the observations: a built-in's name, or your own.
        name: The name that reports show.
        initial_state: One array. Each table and seat has a state of its own, which is this at the
            start of every game; `state` has a row for each decision.
    """
    if not callable(choose):
        raise KortspelError(f"choose must be a function of (obs, masks), not {short_repr(choose)}.")
    found = get_encoder(get_game(game), encoder)
    if initial_state is None:
        return Agent(FromPolicy(choose, found, str(name)))
    return Agent(FromPolicyWithState(choose, found, str(name), initial_state))


def pretrained_names(game: Game) -> list[str]:
    """The strongest comes last."""
    return [name for name in _PRETRAINED if _pretrained_file(game, name).exists()]


def built_in_names(game: Game) -> list[str]:
    searching = ["search"] if agents_of(game).flat_playouts else []
    return [
        *scripted_names(game),
        *searching,
        *agents_of(game).others,
        *pretrained_names(game),
        *agents_of(game).population,
    ]


def built_in(name: str, game: Game) -> AgentCore:
    """The built-in agent of that name, even if a file has the name too."""
    if name in scripted_names(game):
        return Scripted(game, name)
    if name in agents_of(game).population:
        return member(game, name)
    if name in agents_of(game).others:
        return agents_of(game).others[name](game)
    if name in _PRETRAINED:
        return Trained(Checkpoint.shipped(_pretrained_file(game, name), game), name)
    search, playouts = _SEARCH.fullmatch(name), agents_of(game).flat_playouts
    if not (search and playouts):
        raise KortspelError(f"{game.title} has no {name} agent.")
    return FlatSearch(game, playouts, int(search[1]) if search[1] else None)


def is_built_in(name: str, game: Game) -> bool:
    return name in built_in_names(game) or bool(_SEARCH.fullmatch(name))


def without_search(text: str) -> str:
    """The agent in "AGENT+search". A checkpoint or a run of that very name comes first."""
    found = _WITH_SEARCH.fullmatch(text)
    return found[1] if found and not _is_stored(text, _HERE) else text


def with_search(agent: AgentCore, text: str) -> AgentCore:
    """`agent`, searching as "AGENT+search:BUDGET" says."""
    found = _WITH_SEARCH.fullmatch(text)
    assert found
    budget, name = found[2], agent.name + text.removeprefix(found[1])
    if budget is not None and not re.fullmatch("[0-9]{1,12}", budget):
        raise KortspelError(f"The search budget must be a whole number, not {short_repr(budget)}.")
    return Searching(agent, None if budget is None else int(budget), name)


def is_path(text: str, game: Game, folder: Path = _HERE) -> bool:
    """Whether a name is to be looked for on disk, from this folder. An ambiguous one is refused."""
    plain = found[1] if (found := _WITH_SEARCH.fullmatch(text)) else text
    if not is_built_in(plain, game):
        return not user_code.is_reference(plain)
    for name in (name for name in (text, plain) if _is_stored(name, folder)):
        raise KortspelError(
            f"{name} is both a built-in agent and a file or a run. Write ./{name} for yours. "
            "For the built-in agent, rename yours or work in another folder."
        )
    return False


def _is_stored(text: str, folder: Path) -> bool:
    path = os.path.join(folder, os.path.expanduser(text))
    return os.path.isfile(path) or any(
        os.path.isfile(os.path.join(path, name)) for name in (FILE_NAME, SWEEP_FILE)
    )


def resolve_all(agents: object, game: Game, own: OwnCode = NO_OWN_CODE) -> list[AgentCore]:
    """The agents for one name or object, or for a list of them."""
    wanted = list(agents) if is_list(agents) else [agents]
    if not wanted:
        raise KortspelError("The list of agents is empty.")
    return [resolve(agent, game, own) for agent in wanted]


def resolve(agent: object, game: Game, own: OwnCode = NO_OWN_CODE) -> AgentCore:
    if isinstance(agent, Agent):
        agent = core_of(agent)
    if isinstance(agent, AgentCore):
        if agent.game is not game:
            raise KortspelError(f"{agent.name} plays {agent.game.title}, not {game.title}.")
        return agent
    if of_run := own_code_of_run(agent):
        own = OwnCode(own.encoder or of_run.encoder, own.networks or of_run.networks)
    if isinstance(agent, str | os.PathLike):
        text = os.fsdecode(agent)
        if (plain := without_search(text)) != text:
            inner = resolve(plain if isinstance(agent, str) else Path(plain), game, own)
            return with_search(inner, text)
    if isinstance(agent, os.PathLike) or (isinstance(agent, str) and is_path(agent, game)):
        return Trained(Checkpoint.load(_file_of(agent, game), game, own), os.fspath(agent))
    if is_sb3_model(agent):
        return SB3Model(agent, game, type(agent).__name__, own.encoder)
    if is_openspiel_policy(agent):
        return OpenSpielPolicy(agent, game, type(agent).__name__)
    if not isinstance(agent, str):
        if not isinstance(agent, type) and not looks_like_an_agent(agent):
            raise KortspelError(f"{short_repr(agent)} {NOT_AN_AGENT}")
        kind = agent if isinstance(agent, type) else type(agent)
        return _users(agent, game, str(getattr(agent, "name", kind.__name__)))
    if is_built_in(agent, game):
        return built_in(agent, game)
    return _users(user_code.look_up(agent), game, agent, own)


def own_code_of_run(run: object) -> OwnCode | None:
    """A `Run` is a path that also holds its agent, and so knows the user's network and encoder."""
    agent = getattr(run, "agent", None) if isinstance(run, os.PathLike) else None
    core = core_of(agent) if isinstance(agent, Agent) else None
    return core.checkpoint.own_code() if isinstance(core, Trained) else None


def _users(found: Any, game: Game, name: str, own: OwnCode = NO_OWN_CODE) -> AgentCore:
    kinds = looks_like_an_agent, is_sb3_model, is_openspiel_policy
    ready = not isinstance(found, type) and any(is_one(found) for is_one in kinds)
    factory = None if ready else found
    made = user_code.call(factory, name) if factory is not None else found
    if is_sb3_model(made):
        return SB3Model(made, game, name, own.encoder)
    if is_openspiel_policy(made):
        return OpenSpielPolicy(made, game, name)
    if not isinstance(made, Agent):
        return users_agent(game, name, made, factory)
    renamed = resolve(made, game).fresh_copy()
    renamed.name = name
    return renamed


def _pretrained_file(game: Game, name: str = "pretrained") -> Path:
    return Path(__file__).parent / "pretrained" / f"{game.name}{_PRETRAINED[name]}.safetensors"


def _file_of(agent: files.PathLike, game: Game) -> Path:
    path = files.as_path(agent)
    if os.path.isfile(path / SWEEP_FILE):
        raise KortspelError(
            f"{path} is a sweep, which holds several agents. Name the folder of one of its trials, "
            "or give the whole sweep to `kortspel score`."
        )
    if os.path.isdir(path):
        return path / FILE_NAME
    if path.suffix == ".py":
        raise KortspelError(f"{path}: name the agent in it, as in {path.stem}:MyAgent.")
    if path.suffix.lower() == ".onnx":
        raise KortspelError(
            f"{path}: an ONNX file is for other tools, and is not a checkpoint. To play it, open "
            "it with onnxruntime and make an agent of it with kortspel_agents.from_policy."
        )
    if os.path.exists(path):
        return path
    names = built_in_names(game)
    guess = nearest(path.name, names) if not path.suffix else None
    raise KortspelError(
        f"There is no agent {os.fspath(agent)[:300]!r}: no such file or folder. "
        + (f"Did you mean {guess!r}? " if guess else "")
        + f"Give a checkpoint, a run's folder, module:attribute, or one of {', '.join(names)}."
    )
