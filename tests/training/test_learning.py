"""Our rollouts and updates, held against the libraries' and against the games themselves."""

import copy
from collections import defaultdict

import numpy as np
import pytest
import torch
from pytorch_optimizer import SOAP
from sb3_contrib import MaskablePPO

from helpers import QUICK, new_learner
from kortspel_agents.lineup import CALLER
from kortspel_train import train
from kortspel_train.ppo.optimiser import Soap
from kortspel_train.ppo.state import TrainState

SHORT_GAMES = {"stop_the_bus": {}, "banka_baver": {"env.max_cards": 60}}
RECURRENT = {"network.kind": "recurrent", "env.encoder": "events", "network.hidden": [8]}


def learner_for(game, **overrides):
    return new_learner(QUICK | {"game": game}, overrides)


def one_rollout(learner):
    collector, buffer = learner.collector, learner.model.rollout_buffer
    collector.collect(buffer)
    return collector._seat_by_seat() if collector._all_seats else collector._rollout


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"ppo.clip_range": 0.01, "ppo.clip_range_vf": 0.01, "ppo.n_epochs": 3},
        {"ppo.normalize_advantage": False, "ppo.target_kl": 1e-6, "ppo.n_epochs": 3},
        RECURRENT,
    ],
    ids=["usual", "clipped", "stopped early", "recurrent"],
)
def test_our_update_is_the_stock_one(game, settings):
    found = []
    for is_stock in (False, True):
        # With an algorithm in the config, the buffer holds what the stock methods take.
        algorithm = MaskablePPO if is_stock else None
        learner = learner_for(game, algorithm=algorithm, optimizer="adam", **settings)
        before = learner.checkpoint().weights
        if is_stock:
            learner.model._current_progress_remaining = 0.5
            learner.model.update = lambda _, model=learner.model: MaskablePPO.train(model)
        learner.update(0.5)
        moved = {name: array - before[name] for name, array in learner.checkpoint().weights.items()}
        found.append((learner.figures, moved))
    (ours, our_moves), (stock, stock_moves) = found
    assert ours.keys() == stock.keys()
    for name in ours.keys() - {"train/loss", "train/approx_kl"}:  # theirs are of the last ones
        assert ours[name] == pytest.approx(stock[name], rel=1e-3, abs=1e-5), name
    assert max(abs(move).max() for move in stock_moves.values()) > 1e-3
    for name, move in stock_moves.items():
        assert our_moves[name] == pytest.approx(move, abs=1e-4), name


def test_our_soap_is_the_librarys():
    torch.manual_seed(0)
    network = torch.nn.ModuleList(
        [torch.nn.Linear(5, 5), torch.nn.Linear(300, 6), torch.nn.Conv1d(3, 3, 3)]
    )
    twin = copy.deepcopy(network)
    ours = Soap(network.double(), 0.01)
    theirs = SOAP(twin.double().parameters(), **ours.defaults)
    for _ in range(70):
        for own, other in zip(network.parameters(), twin.parameters(), strict=True):
            own.grad = torch.randn_like(own)
            other.grad = own.grad.clone()
        ours.step()
        theirs.step()
    torch.testing.assert_close(network.state_dict(), twin.state_dict(), atol=1e-5, rtol=0)


@pytest.mark.parametrize("all_seats", [False, True])
def test_each_seat_has_its_own_trajectory_and_rewards(game, all_seats):
    settings = {"env.num_players": [2, 4], "ppo.n_steps": 300, "num_envs": 8, **SHORT_GAMES[game]}
    learner = learner_for(game, all_seats=all_seats, **settings, **{"opponents.current_share": 2})
    seats, games, finished = learner.collector.seats, defaultdict(list), []
    step = seats.step

    def watched_step(actions):
        tables = seats.tables
        numbers = tables.games.copy()
        for row, seat in enumerate(tables.public("to_act")):
            games[row, seat, numbers[row]].append([actions[row], 0.0])
        outcome = step(actions)
        for row, seat, reward, over, truncated in zip(*outcome, strict=True):
            if decisions := games.get((row, seat, numbers[row])):
                decisions[-1][1] += reward
                finished.extend([(row, seat, decisions)] * int(over and not truncated))
        return outcome

    seats.step = watched_step
    rollout = one_rollout(learner)
    stored = defaultdict(list)
    for row in range(8):
        for steps in np.split(np.arange(300), np.flatnonzero(rollout.ends[:-1, row]) + 1):
            (seat,) = set(rollout.seats[steps, row])
            stored[row, seat].append(
                np.c_[rollout.actions[steps, row], rollout.rewards[steps, row]]
            )
    assert sum(map(len, stored.values())) == len(games)
    assert len(finished) > 8
    for row, seat, decisions in finished:
        alike = [each for each in stored[row, seat] if len(each) == len(decisions)]
        assert any(np.allclose(each, decisions, atol=1e-6) for each in alike)
    seats_in_a_game = defaultdict(set)
    for row, seat, number in games:
        seats_in_a_game[row, number].add(seat)
    assert max(map(len, seats_in_a_game.values())) == (4 if all_seats else 1)


def test_in_self_play_every_games_loser_sees_its_loss():
    settings = {"opponents.fixed_share": 0, "env.reward": "win", "ppo.n_steps": 200}
    rollout = one_rollout(learner_for("stop_the_bus", all_seats=True, **settings))
    written_off = rollout.rewards == rollout.values
    assert written_off.sum(axis=0).max() == 1 and rollout.ends[written_off].all()
    outcomes = rollout.rewards[rollout.ends & ~written_off]
    assert len(outcomes) > 200 and sorted(set(outcomes)) == [-1, 1] and outcomes.sum() == 0


@pytest.mark.parametrize("all_seats", [False, True])
def test_a_memory_trained_through_time_is_the_one_that_played(game, all_seats):
    settings = {"ppo.n_steps": 64, "num_envs": 4, "ppo.learning_rate": 0, **SHORT_GAMES[game]}
    learner = learner_for(game, all_seats=all_seats, **RECURRENT, **settings)
    learner.update(0)
    learner.update(0)
    (batch,) = learner.model.rollout_buffer.get()
    inputs = batch.observations.clone().requires_grad_()
    memory = slice(learner.model.policy.architecture.inputs, -1)
    with torch.no_grad():
        inputs[4:, memory] *= 1 - inputs[4:, -1:]  # so it has to come from the steps before
    values = learner.model.policy.run(inputs).values
    assert values.detach().numpy() == pytest.approx(batch.old_values.numpy(), abs=1e-4)
    later = int(inputs[4:, -1].argmax()) + 4
    values[later].backward()
    assert inputs.grad[later - 4].abs().sum() > 0


def test_the_all_seeing_critic_learns_from_the_secrets_and_the_actor_never_gets_them(game):
    plain, seeing = (learner_for(game, all_seeing_critic=wanted) for wanted in (False, True))
    torch.nn.init.normal_(seeing._critic.correction[-1].weight)
    ours, theirs = one_rollout(seeing), one_rollout(plain)
    assert (ours.log_probs == theirs.log_probs).all() and (ours.inputs == theirs.inputs).all()
    assert (ours.values != theirs.values).mean() > 0.9
    targets = np.ascontiguousarray(
        ours.secrets[..., ours.secrets[..., :-1].var(axis=(0, 1)).argmax()]
    )
    errors = [seeing._critic.fit(ours.secrets, targets) for _ in range(100)]
    assert targets.var() > 0 and errors[-1] < errors[0] / 4


def test_a_resumed_run_keeps_its_all_seeing_critic(tmp_path):
    config = QUICK | {"game": "stop_the_bus", "all_seeing_critic": True, "all_seats": True}
    run = train(config, tmp_path)
    assert not [name for name in run.agent._core.checkpoint.weights if "correction" in name]
    saved = TrainState.load(tmp_path / "resume.safetensors").learner
    restored = new_learner(config, saved=saved).state()
    assert saved.optimiser["critic/correction.4.weight"].any()
    np.testing.assert_equal(restored.optimiser, saved.optimiser)


@pytest.mark.parametrize(("share", "alike"), [(0, 2 / 2**7), (0.5, 0.5), (1, 1)])
def test_one_draw_fills_that_share_of_the_tables(share, alike):
    opponents = {"fixed": ["greedy", "random"], "current_share": 0, "alike_share": share}
    config = QUICK | {"game": "stop_the_bus", "opponents": opponents, "num_envs": 400}
    seated = new_learner(config, {"env.num_players": 8}).collector.seats.lineup.seated
    kinds = [set(table[:8].tolist()) - {CALLER} for table in seated]
    assert np.mean([len(each) == 1 for each in kinds]) == pytest.approx(alike, abs=0.07)
    assert set.union(*kinds) == {1, 2}


def test_a_truncated_game_earns_the_discounted_value_of_where_it_stopped():
    settings = {"env.max_cards": 5, "env.reward": "win", "ppo.gamma": 0.5, "ppo.n_steps": 12}
    learner = learner_for("banka_baver", **settings)
    seats, agent, expected = learner.collector.seats, learner.league.current, []
    deal_finished = seats.deal_finished

    def watched(outcome):
        assert (outcome.truncated == outcome.over).all()
        last = seats.tables.observe(outcome.rows, outcome.seats)
        expected.append(0.5 * agent.values(last) * outcome.truncated)
        deal_finished(outcome)

    seats.deal_finished = watched
    rollout = one_rollout(learner)
    assert np.count_nonzero(rollout.rewards) == rollout.ends.sum() >= 64
    assert rollout.rewards == pytest.approx(np.array(expected), abs=1e-5)
