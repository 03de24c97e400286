"""A checkpoint for other tools: as a torch module, or as an ONNX file."""

import io
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr
from importlib.util import find_spec

import torch
from torch import Tensor, nn

from kortspel.errors import KortspelError
from kortspel.user_code import describe
from kortspel_agents.checkpoint import Checkpoint
from kortspel_agents.networks.users import load_weights
from kortspel_train.learning.torch_network import module_of


def as_module(checkpoint: Checkpoint) -> nn.Module:
    with torch.random.fork_rng(devices=[]):
        module = module_of(checkpoint.architecture).eval()
        load_weights(module, checkpoint.weights)
    return module


class _Chances(nn.Module):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(
        self, observations: Tensor, masks: Tensor, memory: Tensor | None = None
    ) -> tuple[Tensor, ...]:
        logits, _, *after = self.network(observations, *([] if memory is None else [memory]))
        return logits.float().masked_fill(masks.float() == 0, -torch.inf).softmax(dim=1), *after


def as_onnx(checkpoint: Checkpoint) -> bytes:
    """From observations and masks to probabilities, for any number of rows."""
    if not find_spec("onnxscript"):
        raise KortspelError('Writing ONNX needs onnxscript: install the "onnx" extra.')
    architecture = checkpoint.architecture
    given = {
        "observations": torch.zeros(3, architecture.observed),
        "masks": torch.ones(3, architecture.actions, dtype=torch.int8),
    } | ({"memory": torch.zeros(3, architecture.memory)} if architecture.memory else {})
    try:
        with _quietly():
            program = torch.onnx.export(
                _Chances(as_module(checkpoint)).eval(),
                tuple(given.values()),
                input_names=list(given),
                output_names=["probabilities", "next_memory"][: len(given) - 1],
                dynamic_shapes=[{0: torch.export.Dim("rows")}] * len(given),
                dynamo=True,
                verbose=False,
            )
    except Exception as error:
        reason = describe(error.__cause__ or error).splitlines()[0]
        raise KortspelError(f"Torch cannot write {architecture.kind} as ONNX: {reason}") from error
    assert program
    if any(value.shape and value.shape.is_static() for value in program.model.graph.inputs):
        raise KortspelError(
            f"{architecture.kind} fixes the number of rows, so its ONNX file would take no other. "
            "In its forward, write x.shape[0] in place of len(x)."
        )
    encoder = checkpoint.encoder
    program.model.metadata_props.update(game=encoder.game.name, encoder=encoder.name)
    for node in program.model.graph:
        node.metadata_props.clear()  # stack traces, with the paths of this machine
    return bytes(program.model_proto.SerializeToString())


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
