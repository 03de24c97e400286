"""Step 3 loads all that a config names, and checks it. `load_config` takes all three steps."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from kortspel import files
from kortspel.engine.game import Setup, get_game
from kortspel.errors import KortspelError, error_prefix
from kortspel.interfaces.config import EnvConfig, defaults_of
from kortspel.user_code import Named
from kortspel_agents.agent import AgentCore, held_out_behind
from kortspel_agents.arena.exploit import MAX_POSITIONS
from kortspel_agents.description import agents_of
from kortspel_agents.loading import identity_of, without_search
from kortspel_agents.networks.architecture import Architecture
from kortspel_agents.policies.scripted import scripted_names
from kortspel_agents.policies.trained import Trained
from kortspel_agents.stored.architectures import KINDS, architecture_of, usual_kind
from kortspel_agents.stored.checkpoint import Checkpoint, OwnCode
from kortspel_train.config.checking import CheckedConfig, check_config
from kortspel_train.config.dependencies import MIXTURE, MODULE, AgentLoader, Dependencies
from kortspel_train.config.reading import read_config, read_stored_config
from kortspel_train.config.schema import (
    Config,
    EvaluationConfig,
    NetworkConfig,
    Tree,
    flattened,
    stored_value,
    whole_if_possible,
)
from kortspel_train.folder import RUN_CONFIG

MAX_ROLLOUT_BYTES = MAX_MINIBATCH_BYTES = 4 * 2**30
_SILENT_OVERSHOOT = 0.1
_POSITIONS_PER_EVALUATION, _FEWEST_SAMPLES = 1_000_000, 10


@dataclass(frozen=True)
class ResolvedConfig:
    """A config with its agents loaded, so that it can be sent to another machine."""

    name: str  # for a default folder
    origin: str  # for messages
    config: Config  # with the env's defaults and the network filled in
    settings: EnvConfig
    setup_shares: list[float]  # the share of games for each of `settings.setups`
    architecture: Architecture
    algorithm: Named | None
    start: Checkpoint | None
    fixed_opponents: list[AgentCore]
    eval_opponents: list[AgentCore]
    eval_setups: list[Setup]
    best_response_samples: int | None  # 0 for the exact figure, and None if none is measured
    dependencies: Dependencies

    @property
    def met_held_out(self) -> tuple[str, ...]:
        """The held-out opponents that a run will learn from, even at second hand."""
        start = [Trained(self.start, "start")] if self.start else []
        return held_out_behind([*start, *self.fixed_opponents, *self.eval_opponents])


def resolve_config(
    checked: CheckedConfig, loader: AgentLoader, has_weights: bool = False
) -> ResolvedConfig:
    """A run that `has_weights` of its own, and their network in its config, needs no start."""
    with error_prefix(checked.origin):
        return _resolve(checked, loader, has_weights)


def _resolve(checked: CheckedConfig, loader: AgentLoader, has_weights: bool) -> ResolvedConfig:
    config = checked.config.model_copy(
        update={"evaluation": _evaluation(checked, loader.carried_on)}
    )
    game, options = get_game(config.game), _with_whole_numbers(config.env)
    with error_prefix("env"):
        settings = EnvConfig.of(game, options, mixed=True)
        if settings.render_mode:
            raise KortspelError("training is not rendered: leave render_mode out.")
    with error_prefix("network.kind"):
        kind = config.network.kind
        kind = kind if kind in ("auto", *KINDS) else Named.of(kind)
    with error_prefix("algorithm"):
        algorithm = _algorithm(config.algorithm)
    with error_prefix("algorithm_options"):
        _check_algorithm_options(config)
    code = [options.get("encoder"), config.network.kind, config.algorithm]
    for each in code:
        loader.note_code(each)
    own = OwnCode(settings.encoder, [kind] if isinstance(kind, Named) else [])
    rules, sizes = settings.setup.rules, [setup.num_players for setup in settings.setups]

    def agents(key: str, named: list[object]) -> list[AgentCore]:
        with error_prefix(key):
            return [loader.agent(agent, game, own) for agent in named]

    start = None
    if config.init_from is not None and not has_weights:
        start = _starting_point(agents("init_from", [config.init_from])[0], settings)
    with error_prefix("network"):
        architecture = _architecture(checked, kind, start, settings)
    with error_prefix("house_rules.variants"):
        variants = [
            Setup.of(game, size, {**rules, **_with_whole_numbers(variant)})
            for variant in config.house_rules.variants
            for size in sizes
        ]
    with error_prefix("evaluation.num_players"):
        eval_sizes = config.evaluation.num_players or sorted({min(sizes), max(sizes)})
        eval_setups = [Setup.of(game, size, rules) for size in dict.fromkeys(eval_sizes)]
    _check_opponents(config)
    _check_workers(config)
    if config.all_seeing_critic and not agents_of(game).critic_inputs:
        raise KortspelError(f"all_seeing_critic: {game.title} has none.")
    _check_memory(config, architecture)
    fixed_opponents = agents("opponents.fixed", config.opponents.fixed)
    eval_opponents = agents(
        "evaluation.against", config.evaluation.against or [scripted_names(game)[-1]]
    )

    remembers = bool(architecture.memory) or settings.encoder.remembers
    if config.teacher.share:
        with error_prefix("teacher"):
            _check_teacher(config, settings, remembers)
    share = config.house_rules.share if variants else 0.0
    filled_in = {
        "env": {**defaults_of(game), **options, **rules},
        "network": NetworkConfig(
            kind=architecture.kind if start and kind == "auto" else config.network.kind,
            hidden=list(architecture.hidden),
            options=dict(architecture.options),
        ),
    }
    named = [*code, config.init_from]
    named += config.opponents.fixed + config.evaluation.against
    names = [str(stored_value(each)) for each in named]
    names += [
        *map(without_search, names),
        *(name for name in loader.found if name.startswith((MODULE, MIXTURE))),
    ]
    return ResolvedConfig(
        name=checked.name,
        origin=checked.origin,
        config=config.model_copy(update=filled_in),
        settings=replace(settings, setups=(*settings.setups, *variants)),
        setup_shares=[(1 - share) / len(sizes)] * len(sizes)
        + [share / len(variants) for _ in variants],
        architecture=architecture,
        algorithm=algorithm,
        start=start,
        fixed_opponents=fixed_opponents,
        eval_opponents=eval_opponents,
        eval_setups=eval_setups,
        best_response_samples=_best_response_samples(config, settings.setup, remembers),
        dependencies={name: loader.found[name] for name in names if name in loader.found},
    )


def _evaluation(checked: CheckedConfig, carried_on: Path | None) -> EvaluationConfig:
    """A run is judged against its fixed opponents, unless it names others or began otherwise."""
    config = checked.config
    game, pool, own = get_game(config.game), config.opponents, config.evaluation
    best_bot, usual = [scripted_names(game)[-1]], dict[str, object]()
    fixed = list({identity_of(each): each for each in pool.fixed if pool.fixed_share}.values())
    if fixed and "evaluation.against" not in checked.own_keys:
        usual["against"] = [] if fixed == best_bot else fixed
        is_response = not (pool.current_share or pool.past_share) and own.samples is None
        if is_response and own.exploitability is None and agents_of(game).best_response:
            usual["exploitability"] = False
    if carried_on and (file := carried_on / RUN_CONFIG).is_file():
        stored = flattened(read_stored_config(file))
        if not stored.get("evaluation.against") and own.against in ([], best_bot):
            usual["against"] = []
        if "evaluation.exploitability" not in stored:
            usual.pop("exploitability", None)
    return own.model_copy(update=usual)


def warn_of_overshoot(config: Config) -> None:
    rollout = config.num_envs * config.ppo.n_steps
    updates = -(-config.steps // rollout)
    if updates * rollout > config.steps * (1 + _SILENT_OVERSHOOT):
        warnings.warn(
            f"steps is {config.steps:,}, but {updates * rollout:,} will run: training goes by "
            f"whole rollouts of num_envs * ppo.n_steps = {config.num_envs:,} * "
            f"{config.ppo.n_steps:,}. Lower one of those two, or raise steps.",
            stacklevel=3,
        )


def _with_whole_numbers(options: Mapping[str, object]) -> Tree:
    return {key: whole_if_possible(value) for key, value in options.items()}


def _starting_point(agent: AgentCore, settings: EnvConfig) -> Checkpoint:
    if not isinstance(agent, Trained):
        raise KortspelError(f"init_from: {agent.name} is not a checkpoint.")
    agent.warn_of_other_rules(settings.setup)
    return agent.checkpoint


def _architecture(
    checked: CheckedConfig, kind: str | Named, start: Checkpoint | None, settings: EnvConfig
) -> Architecture:
    network = checked.config.network
    hidden_given = "network.hidden" in checked.own_keys and bool(network.hidden)
    if isinstance(kind, Named) and hidden_given:
        raise KortspelError(f"{kind.name} takes only options, so leave hidden out.")
    if not start:
        kind = usual_kind(settings.encoder) if kind == "auto" else kind
        return architecture_of(kind, network.hidden, settings.encoder, network.options)
    own = start.architecture
    if start.encoder.name != settings.encoder.name:
        may_grow = kind not in ("auto", own.kind)
        larger = may_grow and architecture_of(
            kind, network.hidden, settings.encoder, network.options
        )
        if not (larger and larger.can_grow_from(own)):
            raise KortspelError(
                f"init_from needs env.encoder = {start.encoder.name!r}, or a network that can grow "
                f"from its own, which has kind = {own.kind!r} and hidden = {list(own.hidden)}."
            )
        return larger
    other_widths = hidden_given and tuple(network.hidden) != own.hidden
    other_options = network.options and network.options != own.options
    name = kind.name if isinstance(kind, Named) else kind
    is_other_kind = name not in ("auto", own.kind)
    if other_widths and not (other_options or is_other_kind) and own.hidden:
        wider = architecture_of(own.kind, network.hidden, settings.encoder, {})
        if wider.can_grow_from(own):
            return wider
    if other_widths or other_options or is_other_kind:
        may_widen = ", or make some of its layers wider" * own.can_grow_from(own)
        size = f"hidden = {list(own.hidden)}" if own.hidden else f"options = {own.options}"
        raise KortspelError(
            f"init_from brings kind = {own.kind!r} and {size}. "
            f"Leave this section out, or make it the same{may_widen}."
        )
    return own


def _algorithm(wanted: str | Named | None) -> Named | None:
    if wanted is None:
        return None
    from sb3_contrib import MaskablePPO  # slow to import, but the user's module needs it too

    named = Named.of(wanted)
    if not (isinstance(named.found, type) and issubclass(named.found, MaskablePPO)):
        raise KortspelError(f"{named.name} is not a subclass of sb3_contrib.MaskablePPO.")
    return named


def _check_algorithm_options(config: Config) -> None:
    if config.algorithm_options and not config.algorithm:
        raise KortspelError("they are for an algorithm of your own, and the config names none.")
    for name in config.algorithm_options:
        if name in type(config.ppo).model_fields:
            raise KortspelError(f"set {name} as ppo.{name}.")
        if name in ("policy", "env", "policy_kwargs", "seed", "device"):
            raise KortspelError(f"{name} comes from the rest of the config, so leave it out here.")


def _best_response_samples(config: Config, setup: Setup, remembers: bool) -> int | None:
    solver, samples = agents_of(setup.game).best_response, config.evaluation.samples
    wanted = config.evaluation.exploitability
    if not solver or remembers:
        if wanted or samples is not None:
            raise KortspelError(
                "evaluation: exploitability is measured only in Minibus, and only for an agent "
                "without a memory."
            )
        return None
    if wanted is False:
        return None
    if samples == 1 or (samples == 0 and solver.positions(setup) > MAX_POSITIONS):
        raise KortspelError(
            "evaluation.samples: give 2 or more. Only a small deck takes 0, for the exact figure."
        )
    if samples is not None:
        return samples
    if solver.positions(setup) <= _POSITIONS_PER_EVALUATION:
        return 0
    return max(_POSITIONS_PER_EVALUATION // solver.positions_on_a_draw(setup), _FEWEST_SAMPLES)


def _check_teacher(config: Config, settings: EnvConfig, remembers: bool) -> None:
    if not (search := agents_of(settings.game).search):
        raise KortspelError(f"{settings.game.title} has none.")
    if remembers:
        raise KortspelError("it cannot play out for a network or an encoder with a memory.")
    if config.algorithm:
        raise KortspelError(
            "an algorithm of your own has its own loss, without the teacher's term."
        )
    if search.closes_with_critic and not settings.shaped:
        raise KortspelError(f'in {settings.game.title} it needs env.reward = "shaped".')


def _check_opponents(config: Config) -> None:
    pool = config.opponents
    if not (pool.current_share or pool.past_share or (pool.fixed and pool.fixed_share)):
        raise KortspelError("opponents: nobody to play. Give a share above 0, or fixed agents.")


def _check_workers(config: Config) -> None:
    if config.workers > 1 and (config.algorithm or config.device != "cpu"):
        raise KortspelError('workers: they need device = "cpu", and no algorithm of your own.')
    steps = config.num_envs // config.workers * config.ppo.n_steps
    if config.workers > 1 and steps < config.ppo.batch_size:
        raise KortspelError(
            f"workers: each would collect {steps:,} steps, which is less than a minibatch. Raise "
            "num_envs, or lower ppo.batch_size."
        )


def _check_memory(config: Config, architecture: Architecture) -> None:
    samples = config.num_envs * config.ppo.n_steps
    if samples < 2 or samples % config.ppo.batch_size == 1:
        raise KortspelError(
            "ppo.batch_size: num_envs * n_steps leaves a minibatch of one, which has no spread "
            "to normalise by. Change one of the three."
        )
    # SB3 holds a rollout twice while it reorders it, and torch keeps activations and gradients.
    rollout = (
        2 * 4 * samples * (architecture.observed + architecture.memory + architecture.actions + 8)
    )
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


def load_config(
    config: files.PathLike | Mapping[str, object], overrides: Mapping[str, object] | None = None
) -> ResolvedConfig:
    return resolve_config(check_config(read_config(config), overrides), AgentLoader())
