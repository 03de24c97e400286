"""A checkpoint for other tools: as a torch module, or as an ONNX file."""

import io
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr
from importlib.util import find_spec

import numpy as np
import torch
from torch import Tensor, nn

from kortspel.errors import KortspelError, one_of
from kortspel.user_code import describe
from kortspel_agents.networks.users import UsersArchitecture, borrowed_generator, load_weights
from kortspel_agents.stored.checkpoint import Checkpoint
from kortspel_train.learning.scaling import some_observations
from kortspel_train.learning.torch_network import module_of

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
    """From observations and masks to probabilities, for any number of rows."""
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
