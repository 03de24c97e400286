"""A checkpoint is measured under its own rules."""

import pytest

from helpers import QUICK, cli
from kortspel import KortspelError
from kortspel_agents import benchmark, exploitability, load, load_report, score, tournament
from kortspel_train import save, to_torch, train

BUS, SMALL = "stop_the_bus", {"ranks": 5, "suits": 2}
pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.fixture(scope="module")
def ten_cards(tmp_path_factory):
    evaluation = {"times": 1, "games": 8, "exploitability": False}
    config = {"game": "minibus", **QUICK, "env": SMALL, "evaluation": evaluation}
    return train(config, tmp_path_factory.mktemp("ten")).folder


@pytest.fixture
def one_token(here):
    module = to_torch(load("pretrained", BUS))
    save(module, "one.safetensors", BUS, num_players=3, tokens=1)
    return "one.safetensors"


def test_every_measurement_takes_its_rules(ten_cards, here):
    exact = exploitability("minibus", ten_cards, workers=1)
    assert exact == exploitability("minibus", ten_cards, workers=1, **SMALL)
    assert benchmark("minibus", ten_cards, games=8).rules == SMALL
    assert benchmark("minibus", "greedy", ten_cards, games=8).rules == SMALL
    assert benchmark("minibus", f"{ten_cards}+search:2", "greedy", games=2).rules == SMALL
    assert tournament("minibus", ["greedy", ten_cards], games=8).rules == SMALL
    for command in (["benchmark"], ["tournament", "greedy"], ["exploit", "--method", "search"]):
        cli(command[0], "minibus", ten_cards, *command[1:], "--games", 4, "--json", "r.json")
        assert load_report("r.json").rules == SMALL


def test_one_table_size_is_taken_and_several_are_not(one_token):
    assert benchmark(BUS, one_token, games=6).num_players == 3
    assert tournament(BUS, [one_token, "greedy"], games=6).num_players == 3
    assert benchmark(BUS, one_token, [["greedy"]], games=6).num_players == 2
    assert benchmark(BUS, "pretrained", games=4).num_players == 4


def test_named_rules_win_and_the_report_stores_the_difference(one_token):
    report = benchmark(BUS, one_token, "pretrained", 2, games=4, stand_pat=True)
    assert report.rules == {"tokens": 1, "stand_pat": True, "max_turns": 20}
    assert report.agents[one_token]["trained_with"] == {"stand_pat": False, "num_players": [3]}
    assert report.agents["pretrained"]["trained_with"] == {"tokens": 3, "stand_pat": False}
    report.save("r.json")
    assert "pretrained was trained with tokens=3" in cli("report", "r.json").stdout
    assert score(BUS, one_token, fraction=0.001).agents[one_token]["trained_with"] == {"tokens": 1}


def test_entrants_that_learnt_under_different_rules_need_the_rules_named(one_token):
    with pytest.raises(KortspelError, match="tokens=1, and pretrained with 3"):
        tournament(BUS, [one_token, "pretrained"], games=6)
    assert tournament(BUS, [one_token, "pretrained"], games=6, tokens=2).rules["tokens"] == 2


def test_a_module_keeps_its_sources_rules_and_encoder(ten_cards, here):
    save(to_torch(ten_cards), "copy.safetensors", "minibus")
    assert benchmark("minibus", "copy.safetensors", games=4).rules == SMALL
    save(to_torch(load("pretrained-v2", BUS)), "v2.safetensors", BUS)
    assert (
        benchmark(BUS, "v2.safetensors", games=4).agents["v2.safetensors"]["encoder"]
        == "features-v2"
    )
    with pytest.raises(KortspelError, match="Did you mean 'ranks'"):
        save(to_torch(ten_cards), "copy.safetensors", "minibus", rank=5)
