"""From a kind of network, as configs and checkpoints name it, to its architecture."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from kortspel.engine.encoders import Encoder
from kortspel.errors import KortspelError, one_of, whole_number
from kortspel.user_code import Named
from kortspel_agents.description import agents_of
from kortspel_agents.networks.architecture import Architecture, Layered
from kortspel_agents.networks.kinds import CandidateScorer, Mlp, Recurrent, Sb3Mlp, Sb3ReluMlp
from kortspel_agents.networks.users import UsersArchitecture

MAX_LAYERS, MAX_WIDTH, MAX_PARAMETERS = 16, 4096, 20_000_000


def _the_games_own(kind: str, encoder: Encoder, hidden: tuple[int, ...]) -> Layered:
    for network in (each for each in agents_of(encoder.game).networks if each.kind == kind):
        if encoder.built_in not in network.encoders:
            needs = " or ".join(f'"{name}"' for name in network.encoders)
            raise KortspelError(f'kind "{kind}" needs env.encoder = {needs}, not {encoder.name}.')
        return network(encoder, hidden)
    raise KortspelError(f'{encoder.game.title} has no network of kind "{kind}".')


KINDS: dict[str, Callable[[Encoder, tuple[int, ...]], Layered]] = {
    "mlp": Mlp,
    "candidates": CandidateScorer,
    "cards": partial(_the_games_own, "cards"),
    "relational": partial(_the_games_own, "relational"),
    "recurrent": Recurrent,
    "sb3_tanh": Sb3Mlp,
    "sb3_relu": Sb3ReluMlp,
}


def usual_kind(encoder: Encoder) -> str:
    return CandidateScorer.kind if encoder.candidates else Mlp.kind


def architecture_of(
    kind: str | Named, hidden: Sequence[int], encoder: Encoder, options: Mapping[str, object]
) -> Architecture:
    """The architecture of a kind. Our kinds take `hidden`, and a user's takes `options`."""
    if isinstance(kind, Named):
        architecture: Architecture = UsersArchitecture(encoder, kind, options)
    else:
        whole_number("The number of hidden layers", len(hidden), 1, MAX_LAYERS)
        widths = tuple(whole_number("A hidden layer's width", w, 1, MAX_WIDTH) for w in hidden)
        architecture = KINDS[one_of("kind of network", kind, KINDS)](encoder, widths)
        if options:
            raise KortspelError(f'options are for a network of your own. "{kind}" takes hidden.')
    parameters = sum(map(math.prod, architecture.shapes().values()))
    whole_number("The network's number of parameters", parameters, 1, MAX_PARAMETERS)
    return architecture
