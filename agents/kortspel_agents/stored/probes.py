"""The check that a user's network and encoder still play as they did when they were trained.

A checkpoint that needs such code holds its answers to some positions. Stored answers depend on
every number here, so none may change.
"""

from collections.abc import Callable, Sequence

import numpy as np

from kortspel.engine import chance
from kortspel.engine.state import NOBODY
from kortspel.engine.tables import Tables
from kortspel.engine.views import masks_of
from kortspel.errors import KortspelError
from kortspel.interfaces.config import EnvConfig
from kortspel_agents.agent import Flags
from kortspel_agents.networks.architecture import Architecture, Outputs, with_memory
from kortspel_agents.networks.layers import Floats, Weights
from kortspel_agents.networks.users import Module, UsersArchitecture

_SEED, _TABLES, _POSITIONS_PER_TABLE, _MOVES_BETWEEN = 0, 4, 16, 7
_RULED_OUT = -1e30  # in place of a logit of minus infinity, which JSON cannot hold
_RELATIVE_ROUNDING, _ROUNDING = 1e-3, 1e-4

Ask = Callable[[Floats, Floats], Outputs[Floats]]  # given observations and memories


def checked_answers(
    settings: EnvConfig,
    architecture: Architecture,
    weights: Weights,
    stored: Sequence[float] | None = None,
    module: "Module | None" = None,
) -> list[float]:
    """The answers of these weights, if they are the same however the code is asked.

    They must also be the `stored` ones, and those of the `module` that the weights came from.
    """
    is_own_network = isinstance(architecture, UsersArchitecture)
    code = [architecture.kind] * is_own_network
    code += [] if settings.encoder.built_in else [settings.encoder.name]
    (observations, masks), again = _positions(settings), _positions(settings)[0]
    if not np.array_equal(observations, again):
        raise KortspelError(
            f"{settings.encoder.name} gives other observations when the same games are played "
            "again. Give it a reset(seed) that clears its state and seeds its random numbers."
        )

    def answers(ask: Ask) -> Floats:
        memory, found = np.zeros((_TABLES, architecture.memory), np.float32), []
        for seen, legal in zip(observations, masks, strict=True):
            logits, values, memory = ask(seen, memory)
            found.append(np.column_stack([np.where(legal, logits, 0).clip(_RULED_OUT), values]))
        return np.concatenate(found)

    ask = _asking(architecture, weights, None, build=1)
    found = answers(ask)
    if not np.isfinite(found).all():
        raise KortspelError(f"{architecture.kind} gives NaN or infinity for the game's positions.")
    if not _agree(found, answers(_asking(architecture, weights, module, build=0))):
        raise KortspelError(
            f"{architecture.kind} gives other answers once it is rebuilt from its options and its "
            "state dict, which is all that a checkpoint holds.\nKeep its layers in attributes or "
            "an nn.ModuleList, not in a plain list or dict.\nGive any other tensor that is random, "
            "or that changes, to register_buffer."
        )
    draws_noise = isinstance(architecture, UsersArchitecture) and architecture.draws_noise
    if not _agree(found, answers(_row_by_row(ask, _TABLES if draws_noise else 1))):
        raise KortspelError(
            f"{architecture.kind} answers a position otherwise in a batch than alone. Each row is "
            "another table, so no layer may mix rows or keep state. A common slip is to give "
            "(N, width) to nn.GRU or to attention, which take the N rows for one sequence."
        )
    if stored is not None and not (
        len(stored) == found.size
        and _agree(found, np.array(stored, np.float32).reshape(found.shape))
    ):
        raise KortspelError(
            f"it would not play as it was trained, because {' or '.join(code)} now gives other "
            "answers. Put back the code that it was trained with."
        )
    return [float(f"{answer:.6g}") for answer in found.ravel().tolist()]


def _positions(settings: EnvConfig) -> tuple[Floats, Flags]:
    """Observations and masks from random play, by moment and table."""
    tables, observations, masks = Tables(settings.setups, _TABLES), [], []
    rows, rewards = tables.all_rows, np.empty(max(settings.sizes))
    tables.reset(_SEED, None)
    for move in range(_POSITIONS_PER_TABLE * _MOVES_BETWEEN):
        seen, legal = tables.encode(rows, tables.public("to_act"), settings.encoder)
        observations.append(seen)
        masks.append(masks_of(legal, settings.game) == 1)
        for row, draw in enumerate(chance.derive(move, chance.AGENT, rows).tolist()):
            actions = np.flatnonzero(masks[-1][row]).tolist()
            action = actions[draw % len(actions)]
            tables.kernels.step_one(tables.states[row : row + 1], action, False, rewards)
        tables.deal(rows[tables.public("to_act") == NOBODY])
    return np.array(observations[::_MOVES_BETWEEN], np.float32), np.array(masks[::_MOVES_BETWEEN])


def _asking(
    architecture: Architecture, weights: Weights, module: "Module | None", build: int
) -> Ask:
    if isinstance(architecture, UsersArchitecture):
        built = architecture.loaded(weights, build) if module is None else module.eval()
        return lambda seen, memory: architecture.answer(built, with_memory(seen, memory), _SEED)
    network = architecture.network(weights)
    return lambda seen, memory: network.run(with_memory(network.inputs(seen), memory), True)


def _row_by_row(ask: Ask, copies: int) -> Ask:
    """A network that draws noise gets a batch of copies of the row, and so the same noise."""

    def alone(seen: Floats, memory: Floats) -> Outputs[Floats]:
        rows = [
            [part[row % copies] for part in ask(seen[[row] * copies], memory[[row] * copies])]
            for row in range(len(seen))
        ]
        return Outputs(*map(np.array, zip(*rows, strict=True)))

    return alone


def _agree(first: Floats, second: Floats) -> bool:
    """Whether two sets of answers differ only by what another machine may round otherwise."""
    scale = np.abs(first).max(axis=1, keepdims=True, where=first > _RULED_OUT, initial=0)
    return bool((np.abs(first - second) <= _ROUNDING + _RELATIVE_ROUNDING * scale).all())
