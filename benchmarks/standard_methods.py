"""The standard methods of equilibrium learning, set to learn Minibus from its bare cards.

Every network reads the same one-hot cards of `compact`, and Monte Carlo CFR tells information
states apart by the same cards. `exploitability_curves.py` tunes, runs and measures them.
"""

import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial, wraps
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from open_spiel.python import rl_environment
from open_spiel.python.algorithms import mccfr
from open_spiel.python.algorithms.external_sampling_mccfr import ExternalSamplingSolver
from open_spiel.python.algorithms.outcome_sampling_mccfr import OutcomeSamplingSolver
from open_spiel.python.pytorch.deep_cfr import DeepCFRSolver
from open_spiel.python.pytorch.nfsp import NFSP

import kortspel_agents
import kortspel_train
from kortspel import minibus
from kortspel.openspiel.games import Minibus
from kortspel.openspiel.states import MinibusState
from kortspel_agents.arena.score.curves import snapshots_in

sys.path.append(str(Path(__file__).parent.parent / "examples"))
from magnetic_mirror_descent import AT, ONE_HOT, READ, MagneticMirrorDescent, Net, one_hot
from psro import mixtures

SPACE, ACTIONS = minibus.encoder("compact").space, 19


class Snapshot(NamedTuple):
    seconds: float  # of the processor
    steps: int
    agent: Any  # which may change once the next snapshot is asked for


# A method's steps so far and a function that gives its agent, after each short piece of work
Pieces = Iterator[tuple[int, Callable[[], Any]]]


def timed(method: Callable[..., Pieces]) -> Callable[..., Iterator[Snapshot]]:
    """Gives the last agent before each mark. The clock stands still while that is measured."""

    @wraps(method)
    def snapshots(seed: int, marks: Sequence[float], **settings: Any) -> Iterator[Snapshot]:
        np.random.seed(seed)  # noqa: NPY002  (OpenSpiel draws from the global generator)
        spent = 0.0
        pieces = method(seed, marks[-1], lambda: spent / marks[-1], **settings)
        ahead = list(marks)
        while ahead:
            started = time.process_time()
            steps, agent = next(pieces)
            spent += (took := time.process_time() - started)
            if spent + took > ahead[0]:
                ahead = [mark for mark in ahead if mark >= spent + took]
                yield Snapshot(spent, steps, agent())

    return snapshots


class _CountingState(MinibusState):
    def _apply_action(self, action: int) -> None:
        self.get_game().steps += self.current_player() >= 0
        super()._apply_action(action)


class _BareObserver:
    def __init__(self) -> None:
        self._row, self._one_hot = np.zeros(SPACE.shape, SPACE.dtype), ONE_HOT.numpy()
        self.tensor = self._one_hot[self._row[READ]].ravel()
        self.dict = {"cards": self.tensor}

    def set_from(self, state: MinibusState, player: int) -> None:
        state.write_observation(player, self._row)
        self.tensor[:] = self._one_hot[self._row[READ]].ravel()

    def string_from(self, state: MinibusState, player: int) -> str:
        state.write_observation(player, self._row)
        return self._row[READ].tobytes().decode()


class BareMinibus(Minibus):
    """It counts the moves that are made in it."""

    state_class, steps = _CountingState, 0

    def __init__(self, params: Any = None) -> None:
        super().__init__({"encoder": "compact"} | (params or {}))

    def make_py_observer(self, iig_obs_type: Any = None, params: object = None) -> Any:
        return _BareObserver()


def _agent(probabilities: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> Any:
    """OpenSpiel's policies answer one state at a time, which would make a figure take minutes."""
    return kortspel_agents.from_policy(probabilities, "minibus", "compact")


def average_policy_of(players: Sequence[NFSP]) -> Any:
    @torch.no_grad()
    def probabilities(observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        logits, player_at = torch.empty(masks.shape), observations[:, AT["turns"]][:, 0] % 2
        cards = one_hot(torch.tensor(observations))
        for player in players:
            rows = player_at == player.player_id
            logits[rows] = player._avg_network(cards[rows])  # noqa: SLF001
        return logits.masked_fill(torch.tensor(masks) == 0, -1e8).softmax(1).numpy()

    return _agent(probabilities)


def strategy_of(network: torch.nn.Module) -> Any:
    @torch.no_grad()
    def probabilities(observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        legal = network(one_hot(torch.tensor(observations))).double().numpy() * masks
        return legal / legal.sum(axis=1, keepdims=True)

    return _agent(probabilities)


def table_of(solver: mccfr.MCCFRSolverBase) -> Any:
    def probabilities(observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        found = masks.astype(np.float64)
        for row, cards in enumerate(observations[:, READ]):
            if entry := solver._infostates.get(cards.tobytes().decode()):  # noqa: SLF001
                found[row, masks[row] > 0] = entry[mccfr.AVG_POLICY_INDEX]
        return found / found.sum(axis=1, keepdims=True)

    return _agent(probabilities)


@timed
def nfsp(seed: int, seconds: float, _: Any, anticipation: float, learning_rate: float) -> Pieces:
    env = rl_environment.Environment(game := BareMinibus())
    env.seed(seed)
    players = [
        NFSP(
            player,
            game.information_state_tensor_size(),
            ACTIONS,
            hidden_layers_sizes=[128, 128],
            reservoir_buffer_capacity=500_000,
            anticipatory_param=anticipation,
            replay_buffer_capacity=100_000,
            batch_size=256,
            rl_learning_rate=learning_rate,
            sl_learning_rate=learning_rate,
            optimizer_str="adam",
            update_target_network_every=500,
            epsilon_decay_schedule_str="linear",
            epsilon_start=0.06,  # as in OpenSpiel's examples
            epsilon_end=0.001,
            epsilon_decay_duration=int(1000 * seconds * anticipation),  # a third of the run or so
            seed=10 * seed + 3 * player,
        )
        for player in range(2)
    ]
    while True:
        for _ in range(100):
            step = env.reset()
            while not step.last():
                step = env.step([players[step.current_player()].step(step).action])
            for player in players:
                player.step(step)
        yield game.steps, partial(average_policy_of, players)


@timed
def deep_cfr(seed: int, *_: Any, traversals: int, afresh: bool) -> Pieces:
    """Each `solve` is one more iteration, and trains the average strategy's network further."""
    solver = DeepCFRSolver(
        game := BareMinibus(),
        policy_network_layers=(128, 128),
        advantage_network_layers=(128, 128),
        num_iterations=1,
        num_traversals=traversals,
        learning_rate=2e-3,
        batch_size_advantage=1024,
        batch_size_strategy=1024,
        memory_capacity=500_000,
        policy_network_train_steps=traversals // 2,
        advantage_network_train_steps=traversals if afresh else traversals // 2,
        reinitialize_advantage_networks=afresh,
        seed=10 * seed,
    )
    while True:
        network = solver.solve()[0]
        yield game.steps, partial(strategy_of, network)


@timed
def monte_carlo_cfr(*_: Any, exploration: float | None) -> Pieces:
    """With external sampling, or with outcome sampling if `exploration` is given."""
    game = BareMinibus()
    solver = OutcomeSamplingSolver(game) if exploration else ExternalSamplingSolver(game)
    solver._expl = exploration  # noqa: SLF001  (the constructor does not take it)
    while True:
        for _ in range(50):
            solver.iteration()
        yield game.steps, partial(table_of, solver)


@timed
def mirror_descent(seed: int, _: float, progress: Callable[[], float], **settings: float) -> Pieces:
    method = MagneticMirrorDescent(seed, **settings)
    while True:
        method.update(progress())
        yield method.steps, partial(_agent, method.probabilities)


def _config(learning_rate: float, entropy: float, evaluations: int) -> dict[str, Any]:
    """The game's default config, on the network of the example."""
    return {
        "game": "minibus",
        "env": {"encoder": "compact"},
        "network": {"kind": Net},
        "ppo": {"learning_rate": [learning_rate, 0], "ent_coef": [entropy, entropy / 12]},
        "evaluation": {"times": evaluations, "games": 2, "exploitability": False},
    }


@timed
def psro(seed: int, *_: Any, steps: int, from_last: bool) -> Pieces:
    config = _config(3e-3, 0.06, 1) | {"steps": steps}
    for iteration, mixed in enumerate(mixtures(config, {}, 1000 * seed, from_last)):
        yield iteration * steps, partial(kortspel_agents.load, mixed, "minibus")


def ppo(seed: int, marks: Sequence[float], **settings: float) -> Iterator[Snapshot]:
    """A run goes by the wall clock, so it needs an idle core to get all of its time."""
    config = _config(**settings, evaluations=round(marks[-1] / marks[0]))
    started, seconds = time.process_time(), {}

    def note(progress: kortspel_train.Progress) -> None:
        seconds.setdefault(progress.steps, time.process_time() - started)

    with tempfile.TemporaryDirectory() as folder:
        config |= {"steps": 10**10, "minutes": marks[-1] / 60}
        kortspel_train.train(config, folder, seed=seed, progress=note)
        files = {int(file.stem.removeprefix("step_")): file for file in snapshots_in(folder)}
        for mark in marks:
            steps = min(files, key=lambda steps: abs(seconds[steps] - mark))
            agent = kortspel_agents.load(files[steps], "minibus", network=Net)
            yield Snapshot(seconds[steps], steps, agent)


class Method(NamedTuple):
    snapshots: Callable[..., Iterator[Snapshot]]
    trials: list[dict[str, Any]]  # the settings to choose among


def _grid(**choices: tuple[object, object]) -> list[dict[str, Any]]:
    (first, ones), (second, others) = choices.items()
    return [{first: one, second: other} for one in ones for other in others]


METHODS = {
    "NFSP": Method(nfsp, _grid(anticipation=(0.1, 0.4), learning_rate=(1e-3, 3e-3))),
    "Deep-CFR": Method(deep_cfr, _grid(traversals=(200, 800), afresh=(True, False))),
    "MCCFR": Method(monte_carlo_cfr, [{"exploration": each} for each in (None, 0.6, 0.3, 0.1)]),
    "PSRO": Method(psro, _grid(steps=(2**19, 2**21), from_last=(False, True))),
    "MMD": Method(mirror_descent, _grid(learning_rate=(2e-3, 6e-3), pull=(0.03, 0.08))),
    "PPO": Method(ppo, _grid(learning_rate=(1e-3, 3e-3), entropy=(0.06, 0.15))),
}
