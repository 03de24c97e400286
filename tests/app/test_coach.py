"""The coach's figures are the real ones, and each hint and tip gives its reason."""

import re
import runpy
from itertools import islice

import numpy as np
import pytest

from helpers import ROOT, SCRIPTED, play_out, stacks_starting
from kortspel import KortspelError, banka_baver, stop_the_bus
from kortspel.banka_baver.rules import SLAP, WAIT
from kortspel.banka_baver.words import DELIBERATE_FOUL
from kortspel.cards import NAMES, pretty
from kortspel.engine.game import Setup, get_game
from kortspel.stop_the_bus.state import AND_STOP, KEEP
from kortspel.stop_the_bus.words import CARD_LEFT
from kortspel_agents import load
from kortspel_agents.search.determinizations import Determinizations
from kortspel_app.table.coach import Coach
from kortspel_app.table.games import GUIDES
from kortspel_app.table.guide import Level
from kortspel_app.table.opponents import SeatedAgents
from kortspel_app.table.playouts import Tried
from kortspel_app.table.reasons.stop_the_bus import Contrast
from table_helpers import room_for

NINES = {
    "hands": [["2H", "9C", "9D"], ["3H", "5S", "8D"]],
    "table": ["4C", "9S", "JD"],
    "dealer": 1,
}


def coach_for(game, against=None, players=2, **rules):
    setup = Setup.of(get_game(game), players, rules)
    return Coach(setup, SeatedAgents(setup, Level("", "", (against or SCRIPTED[game],))))


def review_of(package, position, actions, **rules):
    """Against the scripted agent, as far as the user's last action."""
    env, game = package.env(2, **rules), package.__name__.split(".")[-1]
    opponent, left = load(SCRIPTED[game], game, 0), list(actions)
    env.reset(0, position)
    while left:
        view = env.view(env.agent_selection)
        env.step(opponent.act(view) if view.seat else left.pop(0))
    return coach_for(game, **rules).review(env.record())


def users_views(package, agent, seeds):
    """With the move that the agent makes, in games against itself."""
    env = package.env(2)
    for seed in seeds:
        env.reset(seed)
        while not env.result:
            action = agent.act(view := env.view(env.agent_selection))
            if view.seat == 0:
                yield view, action
            env.step(action)


def cards_in(text):
    return {name for name in NAMES if re.search(rf"(?<!1){pretty(name)}", text)}


def test_the_coach_finds_a_blunder_and_does_not_look_at_hidden_cards():
    first, second = (
        review_of(stop_the_bus, NINES | {"hands": [NINES["hands"][0], hidden]}, [AND_STOP + 3])
        for hidden in (["AS", "AH", "AD"], ["3H", "5S", "8D"])
    )
    assert first == second
    (move,) = first["moves"]
    assert (move["chapter"], move["played"]["name"]) == ("Round 1", "Swap 9♣ for 4♣, and stop")
    assert move["better"]["effect"] == "That makes three nines."
    assert "weaker than three nines" in move["reason"]
    assert move["frame"]["scene"]["middle"] == ("4C", "9S", "JD")
    with_yours, with_better = map(int, re.findall(r"(\d+)%", move["cost"]))
    assert with_better < 5 < 80 < with_yours


def test_the_coach_finds_no_fault_with_its_own_hint():
    best = room_for("stop_the_bus", "greedy", position=NINES).table.hint()["action"]
    review = review_of(stop_the_bus, NINES, [best])
    assert (review["moves"], review["decisions"]) == ([], 1)


def test_the_coach_plays_out_against_the_opponents_at_the_table():
    env = stop_the_bus.env(2)
    env.reset(0, NINES)
    view = env.view("player_0")
    weak, strong = (
        1 - coach_for("stop_the_bus", name)._try(view, {KEEP})[KEEP].mean
        for name in ("random", "greedy")
    )
    assert weak < strong - 0.1


def test_a_stoppers_hand_is_taken_to_be_strong():
    """`greedy` stops only with a good hand. A hand dealt evenly would mostly lose to a pair."""
    risks, losses, coach = [], [], coach_for("stop_the_bus")
    greedy, env = load("greedy", "stop_the_bus"), stop_the_bus.env(2, tokens=1)
    for seed in range(120):
        env.reset(seed)
        while not env.result:
            action = greedy.act(view := env.view(env.agent_selection))
            env.step(action)
            if view.stopper == 1:
                risks.append(1 - coach._try(view, {action})[action].mean)
                losses.append(env.view("player_0").tokens[0] == 0)
                break
    assert len(risks) > 40
    assert np.abs(np.subtract(risks, losses)).mean() < 0.3
    assert np.mean(risks) == pytest.approx(np.mean(losses), abs=0.1)


@pytest.mark.slow
@pytest.mark.parametrize("level", GUIDES["stop_the_bus"].levels, ids=lambda level: level.title)
def test_the_stated_risks_are_the_real_ones_at_each_level(level, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    outcomes = runpy.run_path(str(ROOT / "benchmarks/coach.py"))["outcomes"]
    found = [each for stop in (False, True) for each in islice(outcomes(level, stop, 1), 60)]
    stated, real = (np.mean(part, axis=0) for part in zip(*found, strict=True))
    assert stated == pytest.approx(real, abs=0.1)


def test_every_reason_in_stop_the_bus_names_only_cards_that_the_player_has_seen():
    coach, topics = coach_for("stop_the_bus"), set()
    for view, action in islice(
        users_views(stop_the_bus, load("greedy", "stop_the_bus"), [0, 1, 2, 3]), 20
    ):
        hint, tip = coach.hint(view), coach.tip(view, action)
        seen = {*view.hand, *view.table, *view.known[1]}
        for text in (hint["effect"], *([tip.reason.text] if tip else [])):
            assert text and cards_in(text) <= seen
        topics |= {hint["topic"], tip and tip.reason.topic}
    assert CARD_LEFT in topics


def test_a_card_that_is_drawn_to_is_named_with_the_hand_that_it_really_gives():
    env, opponent = stop_the_bus.env(4), load("pretrained-v2", "stop_the_bus", deterministic=True)
    hands = [["5S", "8H", "KD"], ["2C", "9H", "QS"], ["4C", "TS", "AH"], ["6S", "7C", "JD"]]
    env.reset(3, {"hands": hands, "table": ["2D", "3D", "JH"], "dealer": 0})
    while (view := env.view(env.agent_selection)).seat:
        env.step(opponent.act(view))
    hint = coach_for("stop_the_bus", "pretrained-v2", 4).hint(view)
    assert "2♦ from the middle would then give you a flush. You end with a pair" in hint["effect"]


def test_a_deliberate_foul_is_advised_with_the_card_that_it_brings_up():
    coach, fouls = coach_for("banka_baver"), 0
    for view, _ in islice(
        users_views(banka_baver, load("counter", "banka_baver"), range(9)), 60, 160
    ):
        hint = coach.hint(view)
        seen = {*view.pile, *(card for stack in view.stacks for card in stack)}
        assert cards_in(hint["effect"]) <= seen
        if hint["topic"] == DELIBERATE_FOUL:
            assert "brings up" in hint["effect"] and "the pile of about" in hint["effect"]
            fouls += 1
    assert fouls


def test_a_missed_match_is_called_a_miss_and_priced_by_its_pile():
    position = stacks_starting("7S", "2D", pile="7H JC JD JH QC QD KC AC 3C 4C 5C")
    (move,) = review_of(banka_baver, position, [WAIT])["moves"]
    assert (move["played"]["action"], move["better"]["action"]) == (WAIT, SLAP)
    assert "miss" in move["played"]["name"].lower()
    assert 3 < float(re.search(r"[\d.]+(?= cards)", move["cost"])[0]) < 20


def test_nobody_is_blamed_for_a_pile_that_they_went_on_to_win():
    position = stacks_starting("7S 2H", "2D", pile="7H JC JD JH QC QD KC AC 3C 4C 5C")
    env = banka_baver.env(2)
    env.reset(0, position)
    for own in (WAIT, WAIT, SLAP):  # the sevens are missed, and the twos slapped
        for _ in range(2):
            env.step(own if env.agent_selection == "player_0" else WAIT)
    assert len(env.view("player_0").pile) <= 1
    assert coach_for("banka_baver").review(env.record())["moves"] == []


def test_the_coachs_playouts_end_however_many_turns_the_rules_allow(monkeypatch):
    turns, play_on = [], Determinizations.play_on

    def watched(games, *others):
        play_on(games, *others)
        turns.append(games.public("moves").max())

    monkeypatch.setattr(Determinizations, "play_on", watched)
    review_of(stop_the_bus, NINES, [3], max_turns=1_000_000)
    assert 0 < max(turns) < 50


def test_the_coach_reports_its_progress_and_gives_up_when_the_table_closes():
    env, coach, seen = stop_the_bus.env(2), coach_for("stop_the_bus"), []
    env.reset(0)
    play_out(env, 0)
    coach.review(env.record(), lambda: seen.append(coach.progress))
    assert seen == sorted(seen) and seen[0] == 0 < seen[-1] < coach.progress == 1
    with pytest.raises(KortspelError, match="closing"):
        coach.review(env.record(), lambda: True)


def test_a_hint_names_the_very_move_whose_risk_it_quotes():
    env = stop_the_bus.env(2)
    env.reset(0, NINES)
    view = env.view("player_0")
    tried = coach_for("stop_the_bus")._try(view, {1, 3, AND_STOP + 3})
    going_on, stopping = (
        Contrast(view, tried[1], tried[worse], ["You", "Elk"], is_hint=True).risks()
        for worse in (3, AND_STOP + 3)
    )
    assert going_on.endswith("swapping 9♣ for 4♣.")
    assert stopping.endswith("swapping 9♣ for 4♣ with a stop.")


def test_no_chance_is_stated_for_a_pile_that_outlasts_the_playouts():
    env = banka_baver.env(2)
    env.reset(0, stacks_starting("7S", "2D", pile="7H JC JD JH QC QD KC AC 3C 4C 5C"))
    view = env.view("player_0")
    tried, guide = coach_for("banka_baver")._try(view, {WAIT, SLAP}), GUIDES["banka_baver"]
    unfinished = Tried(WAIT, [each._replace(events=()) for each in tried[WAIT].playouts])
    assert guide.why_better(view, tried[SLAP], tried[WAIT], ["You", "Elk"])
    assert guide.why_better(view, tried[SLAP], unfinished, ["You", "Elk"]) is None
