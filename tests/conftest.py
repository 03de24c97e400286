import os
import signal

import pytest

from helpers import QUICK

# Tests run side by side, and threads that spin while they wait then slow torch a hundredfold.
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
# A shell's background job ignores Ctrl-C, and so would the commands that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(params=["stop_the_bus", "banka_baver"])
def game(request):
    return request.param


@pytest.fixture
def package(game):
    import kortspel

    return getattr(kortspel, game)


@pytest.fixture
def here(tmp_path, monkeypatch):
    """An empty working directory."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    return tmp_path


@pytest.fixture(scope="session")
def bus_run(tmp_path_factory):
    from kortspel_train import train

    return train({"game": "stop_the_bus", **QUICK}, tmp_path_factory.mktemp("bus"))
