"""The global random generators and thread counts, which a run borrows from its caller."""

import random
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
import torch

from kortspel.errors import KortspelError, quoted
from kortspel_agents.arena.workers import single_threaded
from kortspel_agents.networks.users import GLOBAL_GENERATORS


def usable_device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        torch.zeros(1, device=name).cpu()
    except Exception as error:  # each backend fails in its own way
        raise KortspelError(f"device: torch cannot use {name!r}: {quoted(error)}") from None
    return torch.device(name)


def _accelerator_of(device: torch.device) -> Any:
    """A device's module, such as `torch.cuda`, if it has a generator of its own."""
    module = getattr(torch, device.type, None)
    return module if hasattr(module, "set_rng_state") else None


def seed_generators(seed: int, device: torch.device) -> None:
    """Seeds the generators that `Generators` gives back, and no others."""
    random.seed(seed)
    np.random.seed(seed % 2**32)  # noqa: NPY002
    torch.default_generator.manual_seed(seed)
    if accelerator := _accelerator_of(device):
        accelerator.set_rng_state(torch.Generator(device).manual_seed(seed).get_state(), device)


class Generators:
    """Stable-Baselines3 and users' networks draw from the global generators.

    Inside `with`, those hold a run's own states, and a run in another thread waits. Outside, they
    are the caller's again, as they were.
    """

    def __init__(self, device: torch.device, threads: int) -> None:
        self._device, self._threads = device, threads
        self._put_aside = self._states()

    def __enter__(self) -> None:
        with ExitStack() as undo:
            undo.enter_context(GLOBAL_GENERATORS)
            undo.callback(torch.set_num_threads, torch.get_num_threads())
            undo.enter_context(single_threaded())
            torch.set_num_threads(self._threads)
            self._swap()
            undo.callback(self._swap)
            self._undo = undo.pop_all()

    def __exit__(self, *_: object) -> None:
        self._undo.close()

    @contextmanager
    def given_back(self) -> Iterator[None]:
        """Gives the generators back for a while, as for a call to the caller's own code."""
        self.__exit__()
        try:
            yield
        finally:
            self.__enter__()

    def _states(self) -> tuple[Any, ...]:
        accelerator = _accelerator_of(self._device)
        on_device = accelerator.get_rng_state(self._device) if accelerator else None
        return random.getstate(), np.random.get_state(), torch.get_rng_state(), on_device  # noqa: NPY002

    def _swap(self) -> None:
        (of_python, of_numpy, of_torch, on_device), self._put_aside = (
            self._put_aside,
            self._states(),
        )
        random.setstate(of_python)
        np.random.set_state(of_numpy)  # noqa: NPY002
        torch.set_rng_state(of_torch)
        if on_device is not None:
            _accelerator_of(self._device).set_rng_state(on_device, self._device)
