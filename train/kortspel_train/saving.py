"""A torch module, however it was trained, as a checkpoint."""

import copy
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from torch import Tensor, nn

from kortspel.engine.game import Game
from kortspel.errors import KortspelError, about, shown
from kortspel.interfaces.config import EnvConfig
from kortspel.user_code import Named
from kortspel_agents.networks.architecture import Architecture
from kortspel_agents.networks.users import UsersArchitecture, weights_of
from kortspel_agents.stored.architectures import architecture_of
from kortspel_agents.stored.checkpoint import NOT_RECORDED, Ancestor, Checkpoint, Training
from kortspel_agents.stored.tensor_files import check_shapes
from kortspel_train.config.schema import checked_options
from kortspel_train.learning.torch_network import Stacks

_PAST = "_kortspel_past"


class _Past(NamedTuple):
    met_held_out: tuple[str, ...]
    ancestry: tuple[Ancestor, ...] | None
    game: str
    env_options: dict[str, object]


def with_past(module: nn.Module, source: Checkpoint, name: str) -> nn.Module:
    """Marks a module that is made from a checkpoint, so that saving it sheds none of its past."""
    options: dict[str, object] = dict(source.rules)
    options |= {"num_players": source.num_players} if source.num_players else {}
    options |= {"encoder": source.encoder.name} if source.encoder.built_in else {}
    past = _Past(source.met_held_out, source.as_ancestry(name), source.encoder.game.name, options)
    setattr(module, _PAST, past)
    return module


def as_checkpoint(
    module: object,
    game: Game,
    env_options: Mapping[str, object],
    steps: int | None,
    options: Mapping[str, object],
) -> Checkpoint:
    """It is rebuilt and tried first, so that no file is written that would play differently."""
    if not isinstance(module, nn.Module):
        raise KortspelError(f"save takes a torch module, not {shown(module)}.")
    module = dict(module.named_children()).get("_orig_mod", module)  # if it was compiled
    pasts: list[_Past] = [getattr(each, _PAST) for each in module.modules() if hasattr(each, _PAST)]
    inherited = next((past.env_options for past in pasts if past.game == game.name), {})
    env_options = {**inherited, **env_options}
    settings = EnvConfig.of(game, env_options, mixed=True)
    architecture, weights = _architecture_of(module, settings, options), weights_of(module)
    with about(
        f"{architecture.kind}, rebuilt for the encoder {settings.encoder.name} with options="
        f"{dict(options)}, does not fit the module's weights"
    ):
        check_shapes(weights, architecture.shapes())
    if not all(np.isfinite(array).all() for array in weights.values()):
        raise KortspelError(f"The weights of {architecture.kind} hold NaN or infinity.")
    met = tuple(sorted({name for past in pasts for name in past.met_held_out}))
    training = NOT_RECORDED
    if steps is not None and all(past.ancestry for past in pasts):
        training = Training(tuple(each for past in pasts for each in past.ancestry or ()))
    rules, players = settings.setup.rules, settings.sizes if "num_players" in env_options else ()
    checkpoint = Checkpoint(
        rules, players, settings.encoder, architecture, weights, steps or 0, met, training
    )
    if isinstance(architecture, UsersArchitecture):
        # The caller's own module keeps its device, its precision and its training mode.
        checkpoint.answers(module=copy.deepcopy(module, _without_graphs(module)).cpu().float())
    return checkpoint


def _architecture_of(
    module: nn.Module, settings: EnvConfig, options: Mapping[str, object]
) -> Architecture:
    try:
        options = checked_options(options)
    except ValueError as error:
        raise KortspelError(f"options {error}") from None
    if isinstance(module, Stacks):  # one of ours, from `to_torch`
        own = module.architecture
        return architecture_of(own.kind, own.hidden, settings.encoder, options)
    return architecture_of(Named.of(type(module)), (), settings.encoder, options)


def _without_graphs(module: nn.Module) -> dict[int, Tensor]:
    """Torch cannot copy a tensor that a layer kept from its last forward pass."""
    kept = (each for layer in module.modules() for each in vars(layer).values())
    return {id(each): each.detach() for each in kept if isinstance(each, Tensor) and each.grad_fn}
