"""AGENT+search, wherever an agent can be named."""

import shutil
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest

from helpers import IDS, QUICK, ROOT, SCRIPTED, cli, quick_toml, random_actions, view_of
from kortspel import KortspelError, Record, banka_baver, stop_the_bus
from kortspel.engine.game import get_game
from kortspel.facade import core_of
from kortspel_agents import benchmark, load
from kortspel_agents.agent import Turns
from kortspel_agents.games.banka_baver.search import WindowDeterminizations
from kortspel_agents.policies.trained import Trained
from kortspel_agents.search import determinizations, playouts
from kortspel_train import train
from table_helpers import room_for

BUS, BANKA = "stop_the_bus", "banka_baver"
UNTRAINED = {game: ROOT / f"tests/promises/v1/{game}.safetensors" for game in (BUS, BANKA)}
SHORT = {BUS: {"tokens": 1}, BANKA: {"max_cards": 30}}
pytestmark = pytest.mark.filterwarnings("ignore:.*plays under other rules")


def some_views(package, players=3, tables=24, moves=31):
    batch, rng = package.batch(tables, num_players=players), np.random.default_rng(0)
    step = batch.reset(seed=0)
    for _ in range(moves):
        step = batch.step(random_actions(step.action_mask, rng))
    return batch.views()


def test_search_makes_much_of_a_checkpoint_that_has_hardly_been_trained(game):
    plain = str(UNTRAINED[game])
    (result,) = benchmark(game, f"{plain}+search:12", plain, 2, games=100).results
    assert result.ci95[0] > 0.6


def test_it_finds_the_stop_that_cannot_lose_and_takes_the_strongest_last_swap():
    env, agent = stop_the_bus.env(2), load(f"{UNTRAINED[BUS]}+search", BUS, 0)
    hands = [["2C", "AH", "AS"], ["3D", "8S", "9S"]]
    env.reset(options={"hands": hands, "table": ["5H", "TS", "AD"], "dealer": 1})
    env.step(agent.act(view_of(env)))
    assert env.view("player_0").hand == ("AD", "AH", "AS")
    assert view_of(env).stopper == 0
    assert agent.act(view_of(env)) == 2


@pytest.mark.parametrize("players", [2, 3, 7, 16])
def test_it_plays_at_any_table_size(game, players):
    report = benchmark(game, "pretrained+search:2", "random", players, games=1, **SHORT[game])
    assert report.results[0].games == players


@pytest.mark.parametrize(
    ("game", "rules"),
    [
        (BUS, {"stand_pat": True, "tokens": 2}),
        (BUS, {"max_turns": 1}),
        (BANKA, {"pounce": False}),
        (BANKA, {"early_penalty": "card", "early_rate": 1}),
        (BANKA, {"reaction_ms": [0, 900, 350]}),
        (BANKA, {"max_cards": 1}),
    ],
)
def test_it_plays_only_legal_moves_under_every_rule_option(game, package, rules):
    tables = package.batch(6, num_players=3, on_illegal="raise", **rules)
    agent, step = load("pretrained+search:3", game, 0), tables.reset(seed=0)
    for _ in range(30):
        actions = agent.act(tables.views())
        assert step.action_mask[np.arange(6), actions].all()
        step = tables.step(actions)


def test_a_round_longer_than_the_log_is_searched_and_no_playout_is_endless(monkeypatch):
    env = stop_the_bus.env(2, max_turns=1_000_000)
    env.reset(seed=0)
    for _ in range(200):
        env.step(0)
    agent, asked = load("pretrained+search:2", BUS, 0), []

    def never_stops(turns):
        asked.append(len(turns.views))
        return np.zeros(len(turns.views), np.int64)

    for each in core_of(agent).search._agents:
        monkeypatch.setattr(each, "choose", never_stops)
    assert agent.act(view_of(env)) in view_of(env).legal_actions
    assert 30 < len(asked) < 200


def test_a_choice_does_not_depend_on_the_rest_of_the_batch(game, package, monkeypatch):
    views = core_of(some_views(package))
    turns = Turns(views, np.arange(len(views)))
    agent = core_of(load(f"{UNTRAINED[game]}+search:30", game))
    together = agent.fresh_copy().choose(turns).tolist()
    alone = [agent.fresh_copy().choose(turns.take(row))[0] for row in np.c_[:24]]
    monkeypatch.setattr(playouts, "GAMES_AT_ONCE", 100)
    monkeypatch.setattr(determinizations, "_ASKED_AT_ONCE", 50)
    assert together == alone == agent.fresh_copy().choose(turns).tolist()
    assert len(set(together)) > 1


@pytest.mark.parametrize("players", [2, 4])
def test_asking_once_for_playouts_that_went_alike_changes_no_choice(players, monkeypatch):
    views, asked, run = some_views(banka_baver, players, moves=81 * players), [], Trained._run
    monkeypatch.setattr(
        Trained,
        "_run",
        lambda self, views, **more: asked.append(len(views)) or run(self, views, **more),
    )
    shared = load("pretrained+search:18", BANKA, 0).act(views).tolist()
    fewer = sum(asked)
    asked.clear()
    monkeypatch.setattr(
        WindowDeterminizations, "distinct", determinizations.Determinizations.distinct
    )
    assert load("pretrained+search:18", BANKA, 0).act(views).tolist() == shared
    assert fewer < 0.9 * sum(asked)


def test_it_keeps_closer_to_its_policy_once_the_opponent_has_shown_itself_to_be_another():
    def share_changed(opponent):
        tables, changed = banka_baver.batch(16, num_players=2), []
        plain = load("pretrained", BANKA, deterministic=True)
        agents = load("pretrained+search:6", BANKA, 0), load(opponent, BANKA, 0)
        tables.reset(seed=0)
        for _ in range(120):
            views, actions = tables.views(), np.zeros(16, int)
            for seat, agent in enumerate(agents):
                actions[views.seat == seat] = agent.act(views[views.seat == seat])
            changed.append((actions != plain.act(views))[views.seat == 0])
            tables.step(actions)
        return np.concatenate(changed[60:]).mean()

    assert 0 < share_changed("train-fouler") < 0.6 * share_changed("pretrained")


def test_tables_of_different_sizes_and_rules_share_a_batch(game):
    options = {"num_players": [2, 3, 6], "opponents": "pretrained+search:2"}
    env, rng = gymnasium.make_vec(IDS[game], 6, **options), np.random.default_rng(0)
    _, info = env.reset(seed=0)
    for _ in range(6):
        observations, *_, info = env.step(random_actions(info["action_mask"], rng))
    assert observations in env.observation_space


def test_the_seed_decides_unless_it_is_deterministic(game, package):
    views, name = some_views(package), f"{UNTRAINED[game]}+search:1"

    def choices(seed, **options):
        return load(name, game, seed, **options).act(views).tolist()

    assert choices(0) == choices(0) != choices(1)
    assert choices(0, deterministic=True) == choices(1, deterministic=True)
    agent = load(name, game, deterministic=True)
    assert agent.probabilities(views).argmax(axis=1).tolist() == choices(2, deterministic=True)
    assert agent.act(views[0]) == choices(3, deterministic=True)[0]
    assert np.array_equal(agent.values(views), load(UNTRAINED[game], game).values(views))
    assert len(agent.act(views[:0])) == 0


def test_a_huge_budget_is_spent_in_short_calls(monkeypatch):
    """Python sees Ctrl-C only between them."""
    sizes, play_on = [], determinizations.Determinizations.play_on

    def interrupted_in_the_end(games, *arguments):
        sizes.append(len(games))
        if len(sizes) == 12:
            raise KeyboardInterrupt
        play_on(games, *arguments)

    monkeypatch.setattr(determinizations.Determinizations, "play_on", interrupted_in_the_end)
    agent = load("pretrained+search:100000", BUS, 0)
    core_of(agent).search.margin = np.inf
    env = stop_the_bus.env(2)
    env.reset(seed=0)
    with pytest.raises(KeyboardInterrupt):
        agent.act(view_of(env))
    assert max(sizes) < 10_000


def test_waiting_for_the_other_agents_changes_no_game_and_no_record(here):
    found = []
    for folder, asked_last in (("waiting", True), ("at once", False)):
        agent = load("pretrained+search:2", BUS)
        core_of(agent).asked_last = asked_last
        report = benchmark(BUS, agent, "pretrained", 3, games=9, save_losses=folder, tokens=1)
        records = [Record.load(path).actions for path in sorted(Path(folder).iterdir())]
        found.append((report.results, records))
    assert found[0] == found[1]
    assert found[0][1]


def test_it_sits_at_the_table(game):
    table = room_for(game, "pretrained+search:2", players=3, **SHORT[game]).table
    while not table.is_over:
        legal = table.status(False)["legal"]
        table.move(legal[-1] if legal else None, 300)
    assert len(table.record().actions) > 2


def test_a_run_trains_against_it_and_keeps_its_checkpoint(here):
    shutil.copy(UNTRAINED[BUS], "opponent.safetensors")
    Path("configs").mkdir()
    searching = ["../opponent.safetensors+search:1", "pretrained+search:1"]
    small = {"steps": 32, "num_envs": 4, "ppo": {"n_steps": 8, "batch_size": 16}}
    opponents = {
        "opponents": {"fixed": searching},
        "evaluation": {"against": searching, "games": 2},
    }
    opponents["evaluation"]["times"] = 1
    Path("configs/mine.toml").write_text(quick_toml(**small, **opponents))
    before = train("configs/mine.toml", "run")
    Path("opponent.safetensors").unlink()
    after = train("run", resume=True, overrides={"steps": 64})
    names = [f"{here / 'opponent.safetensors'}+search:1", "pretrained+search:1"]
    for run in (before, after):
        assert [score.opponent for score in run.results][-2:] == names


OWN_CODE = """
import gymnasium, torch

class Turns:
    space = gymnasium.spaces.Box(0, 99, (2,))
    def __call__(self, view):
        return [view.turns, len(view.history)]

class Remembering(Turns):
    def reset(self, seed):
        pass

class Net(torch.nn.Module):
    def __init__(self, observation_space, num_actions):
        super().__init__()
        self.layer = torch.nn.Linear(2, num_actions + 1)
    def forward(self, observations):
        outputs = self.layer(observations)
        return outputs[:, 1:], outputs[:, 0]
"""


def test_it_searches_over_a_users_own_encoder_and_network(here, monkeypatch):
    (here / "searched.py").write_text(OWN_CODE)
    monkeypatch.delitem(sys.modules, "searched", raising=False)
    own = {"env": {"encoder": "searched:Turns"}, "network": {"kind": "searched:Net"}}
    train(QUICK | {"game": BUS, "steps": 256} | own, "run")
    named = ["--encoder", "searched:Turns", "--network", "searched:Net", "--games", 2]
    assert cli("benchmark", BUS, "run+search:2", "--players", 2, *named).exit_code == 0
    for flags in (
        ["--method", "search", "--budget", 2],
        ["--steps", 64, "--set", "num_envs=4", "--set", "evaluation={times=1,games=2}"],
    ):
        assert cli("exploit", BUS, "run", "--start", "run", *flags, *named).exit_code == 0
    with pytest.raises(KortspelError, match="not built in"):
        load("run+search", BUS)
    with pytest.raises(KortspelError, match="run has a memory"):
        load("run+search", BUS, encoder="searched:Remembering", network="searched:Net")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("greedy+search", "greedy is not a checkpoint"),
        ("pretrained+search+search", r"pretrained\+search is not a checkpoint"),
        ("pretrained+search:0", "budget must be from 1 to 100,000, not 0"),
        ("pretrained+search:", "budget must be a whole number, not ''"),
        ("pretrained+search:-3", "budget must be a whole number, not '-3'"),
        ("pretrained+search:1e3", "budget must be a whole number, not '1e3'"),
        ("pretraind+search", "no agent 'pretraind'.*Did you mean 'pretrained'"),
        ("+search", "no agent"),
    ],
)
def test_a_refusal_names_its_cause(name, message):
    with pytest.raises(KortspelError, match=message):
        load(name, BUS)


def test_a_run_whose_name_ends_in_search_is_loaded_as_it_is(here):
    theirs = core_of(load(UNTRAINED[BUS], BUS)).provenance()
    (here / "x+search").mkdir()
    shutil.copy(UNTRAINED[BUS], "x+search/agent.safetensors")
    assert core_of(load("x+search", BUS)).provenance() == theirs
    assert core_of(load(Path("x+search+search:5"), BUS)).provenance() == theirs | {"budget": 5}


def test_a_folder_without_an_agent_hides_no_built_in(here):
    for name in ("pretrained-v0", "pretrained+search"):
        (here / name).mkdir()
        assert core_of(load(name, BUS)).provenance()["steps"] > 10**7


def test_its_only_models_of_an_opponent_are_itself_and_the_bots_that_no_suite_holds_out(game):
    search = core_of(load("pretrained+search", game)).search
    names = {model.name for model in search.models}
    assert {"pretrained", SCRIPTED[game]} <= names
    assert names <= {"pretrained", "random", "greedy", "reflex", "counter", "pretrained or counter"}
    assert search.policy.game is get_game(game)
