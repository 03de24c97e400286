"""What is done before a run: our networks' inputs are measured, and a user's network is tried."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice

import numpy as np
import safetensors.numpy
import torch
from torch import Tensor, nn

from kortspel.engine import chance
from kortspel.errors import KortspelError
from kortspel.interfaces.config import EnvConfig
from kortspel.user_code import describe
from kortspel_agents.agent import Turns
from kortspel_agents.interfaces.one_seat import OneSeat, Pool
from kortspel_agents.networks.architecture import Layered
from kortspel_agents.networks.layers import MEAN, SCALE, Floats, NumpyLayers, Weights
from kortspel_agents.networks.users import UsersArchitecture, load_weights, weights_of
from kortspel_agents.policies.scripted import Scripted, scripted_names
from kortspel_agents.stored.probes import checked_answers
from kortspel_train.config.resolving import ResolvedConfig
from kortspel_train.ppo.generators import seed_generators
from kortspel_train.ppo.optimiser import OPTIMISERS, optimiser_state, restore_optimiser

_TABLES, _STEPS = 64, 128
_LEAST_VARIANCE = 0.01  # so that a rare feature is not blown up


def measure_inputs(resolved: ResolvedConfig, architecture: Layered, seed: int) -> Weights:
    played = scripted_play(resolved.settings, resolved.setup_shares, seed)
    picked = [architecture.pick(NumpyLayers({}), seen) for seen in played]
    mean, variance = architecture.input_moments(np.concatenate(picked, dtype=np.float64))
    # What never varied here, such as a rule option, may do so wherever the agent plays later.
    scale = np.where(variance > 1e-12, (variance + _LEAST_VARIANCE) ** -0.5, 1.0)
    return {MEAN: mean.astype(np.float32), SCALE: scale.astype(np.float32)}


def scripted_play(
    settings: EnvConfig, shares: Sequence[float] | None, seed: int
) -> Iterator[Floats]:
    """What a seat observes when all play as the best scripted agent does."""
    game = settings.game
    bot = Scripted(game, scripted_names(game)[-1])
    seat = OneSeat(settings, _TABLES, Pool([bot]), None, shares)
    rows = seat.tables.all_rows
    seat.reset(seed, None)
    for step in range(_STEPS):
        yield np.asarray(seat.observe(rows), np.float32)
        rng_keys = chance.derive(seat.tables.states["seed"], chance.AGENT, step)
        views = seat.tables.observe(rows, seat.seats)
        seat.step(rows, bot.choose(Turns(views, rng_keys)))
        seat.deal(np.flatnonzero(seat.ended))


def some_observations(settings: EnvConfig) -> Floats:
    """Some observations from scripted play, to try a network on."""
    return np.concatenate(list(islice(scripted_play(settings, None, 0), 0, 8, 4)))


_LEARNING_RATE, _UPDATES_TRIED = 1e-3, 3
_ADVICE = "Use a plain torch module, in float32 and without sparse gradients."


def rehearse(resolved: ResolvedConfig) -> None:
    architecture, new_optimiser = resolved.architecture, OPTIMISERS[resolved.config.optimizer]
    if not isinstance(architecture, UsersArchitecture):
        return
    seed_generators(0, torch.device("cpu"))
    rows = torch.from_numpy(some_observations(resolved.settings))

    with _stage(architecture, "an update"):
        module = architecture.module()
        architecture.call(module.eval(), rows)  # lazy layers get their weights
        optimiser = new_optimiser(module, _LEARNING_RATE)
        for _ in range(_UPDATES_TRIED):
            _update(architecture, module, optimiser, rows)
    with _stage(architecture, "a save"):
        weights, state = map(_as_saved, (weights_of(module), optimiser_state(optimiser, module)))
    with _stage(architecture, "a rebuild"):
        rebuilt = architecture.module()
        load_weights(rebuilt, weights)
    checked_answers(resolved.settings, architecture, weights, module=module)
    with _stage(architecture, "a resume"):
        resumed = new_optimiser(rebuilt, _LEARNING_RATE)
        restore_optimiser(resumed, rebuilt, state)
        _update(architecture, rebuilt, resumed, rows)
        _as_saved(weights_of(rebuilt))


def _update(
    architecture: UsersArchitecture,
    module: nn.Module,
    optimiser: torch.optim.Optimizer,
    rows: Tensor,
) -> None:
    if architecture.memory:  # the second half of the rows continues the first
        blank, continues = torch.zeros(len(rows), architecture.memory), torch.ones(len(rows), 1)
        rows = torch.cat([rows, blank, continues], dim=1)
    logits, values, _ = architecture.call(module.train(), rows, steps=2)
    if logits.isnan().any() or not values.isfinite().all():
        raise KortspelError("It gives NaN or infinity for the game's observations.")
    loss = logits.softmax(dim=1)[:, 0].mean() + (values - 1).square().mean()
    optimiser.zero_grad()
    if loss.requires_grad:  # a user's algorithm may thaw it later
        loss.backward()
    torch.nn.utils.clip_grad_norm_(module.parameters(), 0.5)
    optimiser.step()


def _as_saved(arrays: Weights) -> Weights:
    if not all(np.isfinite(each).all() for each in arrays.values()):
        raise KortspelError("Its weights or its optimiser's state are no longer finite.")
    return safetensors.numpy.load(safetensors.numpy.save(arrays))


@contextmanager
def _stage(architecture: UsersArchitecture, name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        reason = str(error) if isinstance(error, KortspelError) else describe(error)
        raise KortspelError(
            f"{architecture.kind} was tried before training, and failed at {name}.\n"
            f"{reason}\n{_ADVICE}"
        ) from error
