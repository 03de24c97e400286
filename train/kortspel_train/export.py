"""Between checkpoints and other tools: to a torch module or ONNX, and from a torch module."""

import copy
import io
import logging
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stderr
from importlib.util import find_spec
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from kortspel.engine.game import Game
from kortspel.errors import KortspelError, error_prefix, one_of, short_repr
from kortspel.interfaces.config import EnvConfig
from kortspel.user_code import Named, describe
from kortspel_agents.networks.architecture import Architecture
from kortspel_agents.networks.users import (
    UsersArchitecture,
    borrowed_generator,
    load_weights,
    weights_of,
)
from kortspel_agents.stored.architectures import architecture_of
from kortspel_agents.stored.checkpoint import (
    NOT_RECORDED,
    Ancestor,
    Checkpoint,
    Training,
    check_shapes,
)
from kortspel_train.config.schema import checked_options
from kortspel_train.ppo.policy import Stacks, module_of
from kortspel_train.ppo.preparation import some_observations

_MASK_TYPES = {"int8": torch.int8, "bool": torch.bool}  # as the envs and `from_policy` give them


def as_module(checkpoint: Checkpoint) -> nn.Module:
    with borrowed_generator():
        module = module_of(checkpoint.architecture).eval()
        load_weights(module, checkpoint.weights)
    return module


class _Probabilities(nn.Module):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(
        self, observations: Tensor, masks: Tensor, memory: Tensor | None = None
    ) -> tuple[Tensor, ...]:
        logits, _, *after = self.network(
            observations.float(), *([] if memory is None else [memory])
        )
        return logits.float().masked_fill(masks.float() == 0, -torch.inf).softmax(dim=1), *after


def as_onnx(checkpoint: Checkpoint, masks: str = "int8") -> bytes:
    """An ONNX file that turns any number of observations and masks into probabilities."""
    if not find_spec("onnxscript"):
        raise KortspelError('Writing ONNX needs onnxscript: install the "onnx" extra.')
    architecture, space = checkpoint.architecture, checkpoint.encoder.space
    given = {
        "observations": torch.from_numpy(np.zeros((3, architecture.observed), space.dtype)),
        "masks": torch.ones(
            3, architecture.actions, dtype=_MASK_TYPES[one_of("--masks", masks, _MASK_TYPES)]
        ),
    } | ({"memory": torch.zeros(3, architecture.memory)} if architecture.memory else {})
    module = _Probabilities(as_module(checkpoint)).eval()
    try:
        with _quietly():
            program = torch.onnx.export(
                module,
                tuple(given.values()),
                input_names=list(given),
                output_names=["probabilities", "next_memory"][: len(given) - 1],
                dynamic_shapes=[{0: torch.export.Dim("rows")}] * len(given),
                dynamo=True,
                verbose=False,
            )
    except Exception as error:
        reason = describe(error.__cause__ or error)
        raise KortspelError(f"Torch cannot write {architecture.kind} as ONNX: {reason}") from error
    assert program
    if any(value.shape and value.shape.is_static() for value in program.model.graph.inputs):
        raise KortspelError(
            f"{architecture.kind} fixes the number of rows, so its ONNX file would take no other. "
            "In its forward, write x.shape[0] in place of len(x)."
        )
    encoder = checkpoint.encoder
    program.model.metadata_props.update(game=encoder.game.name, encoder=encoder.name)
    program.model.producer_name = "Kortspel"
    for node in program.model.graph:
        node.metadata_props.clear()  # stack traces, with the paths of this machine
    content = bytes(program.model_proto.SerializeToString())
    if find_spec("onnxruntime"):
        _try_out(content, module, checkpoint, given)
    return content


def _try_out(
    content: bytes, module: nn.Module, checkpoint: Checkpoint, given: dict[str, Tensor]
) -> None:
    """On real positions, and on other numbers of rows than it was written with."""
    import onnxruntime

    architecture = checkpoint.architecture
    observations = torch.from_numpy(some_observations(checkpoint.settings))
    is_noisy = isinstance(architecture, UsersArchitecture) and architecture.draws_noise
    for rows in (observations, observations[:1]):
        inputs = {name: each[:1].repeat(len(rows), 1) for name, each in given.items()}
        inputs["observations"] = rows.to(given["observations"].dtype)
        try:
            with _quietly():
                session = onnxruntime.InferenceSession(content, providers=["CPUExecutionProvider"])
                found = session.run(None, {name: each.numpy() for name, each in inputs.items()})
        except Exception as error:
            reason = describe(error)
            raise KortspelError(f"onnxruntime cannot run {architecture.kind}: {reason}") from error
        with torch.no_grad(), borrowed_generator():
            expected = module(*(each.clone() for each in inputs.values()))[0].numpy()
        if not np.isfinite(expected).all():
            raise KortspelError(f"{architecture.kind} gives NaN or infinity, so it is not written.")
        if not (is_noisy or np.allclose(found[0], expected, atol=1e-3)):
            raise KortspelError(
                f"As ONNX, {architecture.kind} would give other probabilities than in torch. "
                "Its forward must work by torch's operations alone, for any number of rows."
            )


@contextmanager
def _quietly() -> Iterator[None]:
    """The exporter tells of much that is no concern of the user's."""
    before = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"), redirect_stderr(io.StringIO()):
            yield
    finally:
        logging.disable(before)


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
    """A module as a checkpoint. It is rebuilt and tried, so that it cannot play differently."""
    if not isinstance(module, nn.Module):
        raise KortspelError(
            f"save takes a torch module, or a Stable-Baselines3 model without options, not "
            f"{short_repr(module)}."
        )
    module = dict(module.named_children()).get("_orig_mod", module)  # if it was compiled
    pasts: list[_Past] = [getattr(each, _PAST) for each in module.modules() if hasattr(each, _PAST)]
    inherited = next((past.env_options for past in pasts if past.game == game.name), {})
    env_options = {**inherited, **env_options}
    settings = EnvConfig.of(game, env_options, mixed=True)
    architecture, weights = _architecture_of(module, settings, options), weights_of(module)
    with error_prefix(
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
