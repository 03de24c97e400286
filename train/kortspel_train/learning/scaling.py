"""The shift and scale that give a new network's inputs a mean of 0 and a spread of about 1."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from kortspel.engine import chance
from kortspel.interfaces.config import EnvConfig
from kortspel_agents.agent import Turns
from kortspel_agents.interfaces.one_seat import OneSeat
from kortspel_agents.interfaces.opponents import Pool
from kortspel_agents.networks.architecture import Layered
from kortspel_agents.networks.layers import MEAN, SCALE, Floats, NumpyLayers, Weights
from kortspel_agents.policies.scripted import Scripted, scripted_names
from kortspel_train.config.resolving import ResolvedConfig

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
    """To try a network on."""
    return np.concatenate(list(islice(scripted_play(settings, None, 0), 0, 8, 4)))
