"""Configs as users of Hydra, RL Zoo and CleanRL write them."""

import re
from collections import UserList, deque
from types import MappingProxyType

import numpy as np
import pytest
from omegaconf import OmegaConf
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from helpers import QUICK, cli, quick_toml
from kortspel import KortspelError
from kortspel_train import train
from kortspel_train.config import checking
from kortspel_train.config.resolving import load_config
from kortspel_train.config.schema import as_stored

BUS = {"game": "stop_the_bus"}


def from_yaml(folder, text):
    (folder / "c.yaml").write_text(f"game: stop_the_bus\n{text}")
    return as_stored(load_config(folder / "c.yaml").config)


def refusal(config):
    with pytest.raises(KortspelError) as raised:
        load_config(config)
    return str(raised.value)


@pytest.mark.parametrize("sequence", [OmegaConf.create, UserList, deque, tuple, np.array])
def test_any_mapping_or_sequence_is_one(sequence):
    def stored(table, row):
        config = {
            "env": table({"num_players": row([2, 3])}),
            "opponents": table({"fixed": row(["greedy", "random"])}),
            "house_rules": table({"variants": [table({"tokens": 1})]}),
            "ppo": table({"learning_rate": row([0.1, 0.0])}),
        }
        overrides = table({"network.hidden": row([8, 4])})
        return as_stored(load_config(table(BUS | config), overrides).config)

    assert stored(MappingProxyType, sequence) == stored(dict, list)


def test_hydras_config_trains_as_the_same_dict_does(bus_run, tmp_path):
    config = OmegaConf.create(BUS | QUICK | {"network": {"hidden": ["${num_envs}", 32]}})
    run = train(config, tmp_path, overrides=OmegaConf.create({"ppo": {"ent_coef": [0.02, 0]}}))
    assert run.checkpoint.read_bytes() == bus_run.checkpoint.read_bytes()


@pytest.mark.parametrize(
    ("key", "hint"),
    [
        ("n_timesteps", "Did you mean steps?"),
        ("n_timestep", "Did you mean steps?"),
        ("ppo.total_timesteps", "Did you mean steps?"),
        ("total-timesteps", "Did you mean steps?"),
        ("num_steps", "Did you mean ppo.n_steps?"),
        ("n_envs", "Did you mean num_envs?"),
        ("env.n_agents", "Did you mean env.num_players?"),
        ("n_eval_episodes", "Did you mean evaluation.games?"),
        ("ppo.clip_coef", "Did you mean ppo.clip_range?"),
        ("update_epochs", "Did you mean ppo.n_epochs?"),
        ("network.net_arch", "Did you mean network.hidden?"),
        ("env_id", "Did you mean game?"),
        ("cuda", "Did you mean device?"),
        ("num_minibatches", "Give the size of one, as ppo.batch_size."),
        ("anneal_lr", "Write the schedule itself"),
        ("policy_kwargs", "The network is set by"),
        ("eval_freq", "Say how often in a run, as evaluation.times"),
        # These look like ppo.normalize_advantage, ppo.learning_rate, steps and env.max_turns.
        ("normalize", "Inputs are always standardised"),
        ("learning_starts", "Training is always PPO"),
        ("gradient_steps", "Training is always PPO"),
        ("env.max_cycles", "To cut games short"),
        ("defaults", "This is for Hydra"),
        ("warmup_steps", "Choose from: "),
    ],
)
def test_another_tools_key_is_answered_by_its_meaning(key, hint):
    assert f"{key}: unknown key. {hint}" in refusal(BUS | {key: 1})


def test_every_synonym_leads_to_a_key_that_exists():
    for names in checking.SYNONYMS.values():
        for name in names.split():
            assert "Did you mean" in refusal(BUS | {name: 1})


def test_a_file_from_the_zoo_is_told_all_that_must_change(tmp_path):
    zoo = {"n_envs": 8, "n_timesteps": 1e5, "policy": "MlpPolicy"}
    assert "RL Zoo keeps settings under an env's id" in refusal({"CartPole-v1": zoo})
    assert "Did you mean game?" in refusal({"env_id": "CartPole-v1"})
    with pytest.raises(KortspelError) as raised:
        from_yaml(tmp_path, "".join(f"{key}: {value}\n" for key, value in zoo.items()))
    told = re.findall(r"line (\d): (\w+): unknown", str(raised.value))
    assert told == [("2", "n_envs"), ("3", "n_timesteps"), ("4", "policy")]


@pytest.mark.parametrize(
    ("fancy", "plain"),
    [
        (
            "env: {num_players: &n [2, 3]}\nevaluation: {num_players: *n}",
            "env: {num_players: [2, 3]}\nevaluation: {num_players: [2, 3]}",
        ),
        (
            "a: &a {gamma: 0.1, n_steps: 4}\nb: &b {gamma: 0.2, n_epochs: 3}\n"
            "ppo:\n  n_steps: 8\n  <<: [*a, *b]",
            "ppo: {gamma: 0.1, n_epochs: 3, n_steps: 8}",
        ),
        ("seed: &x 1\nthreads: &x 2\nnum_envs: *x", "seed: 1\nthreads: 2\nnum_envs: 2"),
        ("steps: !!float 1e5\nseed: !!int '7'", "steps: 100000\nseed: 7"),
        ("ppo: !!map {normalize_advantage: !!bool no}", "ppo: {normalize_advantage: false}"),
        ("device: !!str 0\nminutes: !!null ''", "device: '0'"),
        ("network:\n  hidden: !!python/tuple [8, 4]", "network: {hidden: !!seq [8, 4]}"),
        ("ppo: {learning_rate: lin_2.5e-4}", "ppo: {learning_rate: [2.5e-4, 0]}"),
    ],
)
def test_anchors_standard_tags_and_the_zoos_schedules_work(tmp_path, fancy, plain):
    assert from_yaml(tmp_path, fancy) == from_yaml(tmp_path, plain) != from_yaml(tmp_path, "")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ppo:\n  gamma: *g", "found undefined alias"),
        ("ppo:\n  gamma: !!float high", "to float: 'high'"),
        ("ppo:\n  gamma: !!python/name:math.pi", "could not determine a constructor"),
        ("ppo:\n  gamma: ${discount}", "only Hydra fills in"),
        ("ppo:\n  gamma: lin_0.9", "must be a valid number"),
        ("ppo:\n  <<: 5", "mappings for merging"),
        ("ppo:\n  learning_rate: lin_fast", "as lin_3e-4, or as [3e-4, 0]"),
        ("ppo:\n  learning_rate: cosine", "or [start, end] for a schedule"),
        ("ppo:\n  clip_range: 0", "greater than 0"),
        ("\nseed: &me [*me]", "nested more than"),
        ("\nevalution: &e {num_players: 2}\nenv: *e", "Did you mean evaluation?"),
        ("\n---\nseed: 1", "another document"),
    ],
)
def test_what_yaml_cannot_mean_gets_one_message_with_its_line_or_key(tmp_path, text, message):
    with pytest.raises(KortspelError) as raised:
        from_yaml(tmp_path, text)
    said = str(raised.value).replace(str(tmp_path), "")
    assert message in said
    assert re.findall(r"line (\d+)", said) == ["3"] or re.search("gamma|seed|'high'", said)
    assert ".." not in said


def test_clipping_follows_its_schedule(tmp_path):
    schedules = {"ppo.clip_range": "lin_0.2", "ppo.clip_range_vf": [4, 8]}
    train(BUS | QUICK, tmp_path, overrides=schedules)
    logs = EventAccumulator(str(tmp_path / "tensorboard")).Reload()
    for name, values in (("clip_range", [0.2, 0.15, 0.1, 0.05]), ("clip_range_vf", [4, 5, 6, 7])):
        assert [event.value for event in logs.Scalars(f"train/{name}")] == pytest.approx(values)


def test_a_run_that_will_overshoot_its_steps_says_so_first(tmp_path, recwarn):
    train(BUS | QUICK | {"steps": 1000}, tmp_path / "close")
    assert not [each for each in recwarn if "will run" in str(each.message)]
    with pytest.warns(UserWarning, match=r"steps is 100, but 256 will run.*n_steps = 32 \* 8"):
        assert train(BUS | QUICK | {"steps": 100}, tmp_path / "far").steps == 256


def test_sweeps_and_exploiters_say_so_too(here):
    (here / "c.toml").write_text(quick_toml(steps=100))
    assert cli("sweep", "c.toml", "--seeds", 2).stderr.count("steps is 100, but 256") == 1
    words = "exploit stop_the_bus random --steps 1 --games 2 --set num_envs=2"
    assert "steps is 1, but 32" in cli(*words.split(), "--set", "evaluation.games=2").stderr
