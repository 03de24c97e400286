"""A config with everything that it names loaded, and every limit checked."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from kortspel import files
from kortspel.engine.game import Game, Setup
from kortspel.errors import KortspelError, about
from kortspel.interfaces.settings import DEFAULTS, Settings
from kortspel.registry import get_game
from kortspel_agents.agent import Agent
from kortspel_agents.baselines.scripted import scripted_names
from kortspel_agents.checkpoint import Checkpoint
from kortspel_agents.loading import resolve
from kortspel_agents.network import Architecture, usual_kind
from kortspel_agents.trained import Trained
from kortspel_train.config.loading import (
    RUN_CONFIG,
    env_keys,
    find_config,
    load_config,
    unknown_key,
)
from kortspel_train.config.schema import Config, Network, whole_if_possible
from kortspel_train.config.syntax import read_config_file
from kortspel_train.config.trees import merge, nested

MAX_ROLLOUT_BYTES = MAX_MINIBATCH_BYTES = 4 * 2**30


@dataclass(frozen=True)
class Plan:
    """It holds the checkpoints themselves, so it can be sent to another machine."""

    name: str
    source: str  # for messages
    config: Config
    settings: Settings
    setup_shares: list[float]
    architecture: Architecture
    start: Checkpoint | None
    fixed: list[Agent]
    judges: list[Agent]  # the opponents in evaluation
    judged_setups: list[Setup]


@dataclass(frozen=True)
class Source:
    """A config as it was read, from which any number of plans can be made."""

    given: Mapping[str, Any]
    path: Path | None

    @classmethod
    def of(cls, config: files.PathLike | Mapping[str, Any]) -> "Source":
        if isinstance(config, Mapping):
            return cls(config, None)
        path = find_config(config).absolute()
        return cls(read_config_file(path), path)

    def plan(self, overrides: Mapping[str, Any] | None = None, resuming: bool = False) -> Plan:
        """A run that is `resuming` has its weights, and no need of `init_from`."""
        path = self.path
        origin = f"{path or 'config'}{' with its overrides' if overrides else ''}"
        with about(origin):
            config = load_config(self.given, path.parent if path else Path.cwd(), overrides)
            own_network = merge(nested(self.given), nested(overrides or {})).get("network") or {}
            name = (path.parent if path.name == RUN_CONFIG else path).stem if path else config.game
            return _resolve(name, origin, config, set(own_network), resuming)


def make_plan(
    config: files.PathLike | Mapping[str, Any], overrides: Mapping[str, Any] | None = None
) -> Plan:
    return Source.of(config).plan(overrides)


def _resolve(
    name: str, source: str, config: Config, network_keys_given: set[str], resuming: bool
) -> Plan:
    game = get_game(config.game)
    options = _env_options(config.env, game)
    with about("env"):
        settings = Settings.of(game, options, mixed=True)
        if settings.render_mode:
            raise KortspelError("training is not rendered: leave render_mode out.")
    rules, encoder = settings.setup.rules, settings.encoder
    sizes = [setup.num_players for setup in settings.setups]

    def agents(key: str, named: list[Any]) -> list[Agent]:
        with about(key):
            return [resolve(agent, game, encoder) for agent in named]

    start = None
    if config.init_from is not None and not resuming:
        start = _starting_point(agents("init_from", [config.init_from])[0], settings)
    with about("network"):
        architecture = _architecture(config.network, network_keys_given, start, settings)
    with about("house_rules.variants"):
        variants = [
            Setup.of(game, size, {**rules, **_env_options(variant, game)})
            for variant in config.house_rules.variants
            for size in sizes
        ]
    with about("evaluation.num_players"):
        judged_sizes = config.evaluation.num_players or sorted({min(sizes), max(sizes)})
        judged_setups = [Setup.of(game, size, rules) for size in dict.fromkeys(judged_sizes)]
    opponents = config.opponents
    if not (
        opponents.current_share
        or opponents.past_share
        or (opponents.fixed and opponents.fixed_share)
    ):
        raise KortspelError("opponents: nobody to play. Give a share above 0, or fixed agents.")
    _check_memory(config, architecture)

    share = config.house_rules.share if variants else 0.0
    resolved = {
        "env": {**DEFAULTS, **options, **rules},
        "network": Network(
            kind=architecture.kind if start else config.network.kind,
            hidden=list(architecture.hidden),
        ),
    }
    return Plan(
        name=name,
        source=source,
        config=config.model_copy(update=resolved),
        settings=replace(settings, setups=(*settings.setups, *variants)),
        setup_shares=[(1 - share) / len(sizes)] * len(sizes)
        + [share / len(variants) for _ in variants],
        architecture=architecture,
        start=start,
        fixed=agents("opponents.fixed", opponents.fixed),
        judges=agents(
            "evaluation.against", config.evaluation.against or [scripted_names(game)[-1]]
        ),
        judged_setups=judged_setups,
    )


def _env_options(given: Mapping[str, Any], game: Game) -> dict[str, Any]:
    for key in given:
        if key not in env_keys(game):
            raise KortspelError(unknown_key(f"env.{key}", game))
    return {key: whole_if_possible(value) for key, value in given.items()}


def _starting_point(agent: Agent, settings: Settings) -> Checkpoint:
    if not isinstance(agent, Trained):
        raise KortspelError(f"init_from: {agent.name} is not a checkpoint.")
    if (own := agent._checkpoint.encoder.name) != settings.encoder.name:
        raise KortspelError(f"init_from: {agent.name} needs env.encoder = {own!r}.")
    agent._meet(settings.setup)
    return agent._checkpoint


def _architecture(
    network: Network, given: set[str], start: Checkpoint | None, settings: Settings
) -> Architecture:
    if not start:
        kind = usual_kind(settings.encoder) if network.kind == "auto" else network.kind
        return Architecture.of(kind, network.hidden, settings.encoder)
    own = start.architecture
    other_widths = "hidden" in given and tuple(network.hidden) != own.hidden
    if other_widths or network.kind not in ("auto", own.kind):
        raise KortspelError(
            f"init_from brings kind = {own.kind!r} and hidden = {list(own.hidden)}. "
            "Leave this section out, or make it the same."
        )
    return own


def _check_memory(config: Config, architecture: Architecture) -> None:
    samples = config.num_envs * config.ppo.n_steps
    if samples < 2 or samples % config.ppo.batch_size == 1:
        raise KortspelError(
            "ppo.batch_size: num_envs * n_steps leaves a minibatch of one, which has no spread "
            "to normalise by. Change one of the three."
        )
    # SB3 holds a rollout twice while it reorders it, and torch keeps activations and gradients.
    rollout = 2 * 4 * samples * (architecture.inputs + architecture.actions + 8)
    rows = max(min(config.ppo.batch_size, samples), config.num_envs)
    minibatch = 3 * 4 * rows * architecture.activations()
    for keys, needed, limit in (
        ("num_envs * ppo.n_steps", rollout, MAX_ROLLOUT_BYTES),
        ("ppo.batch_size * network.hidden", minibatch, MAX_MINIBATCH_BYTES),
    ):
        if needed > limit:
            raise KortspelError(
                f"{keys}: needs {needed / 2**30:,.1f} GiB of memory. The limit is {limit // 2**30}."
            )
