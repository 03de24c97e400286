"""Takes a user's network once through all that a run will do with it, before the run begins."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import safetensors.numpy
import torch
from torch import Tensor, nn

from kortspel.errors import KortspelError
from kortspel.user_code import describe
from kortspel_agents.networks.layers import Weights
from kortspel_agents.networks.users import UsersArchitecture, load_weights, weights_of
from kortspel_agents.stored.probes import checked_answers
from kortspel_train.config.resolving import ResolvedConfig
from kortspel_train.learning.generators import seed_generators
from kortspel_train.learning.optimiser import OPTIMISERS, optimiser_state, restore_optimiser
from kortspel_train.learning.scaling import some_observations

_LEARNING_RATE, _STEPS = 1e-3, 3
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
        for _ in range(_STEPS):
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
