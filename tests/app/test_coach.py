"""The coach's figures are the real ones, and all that it tells has happened in a game."""

import re
import runpy
from itertools import islice

import numpy as np
import pytest

from helpers import ROOT, SCRIPTED, play_out, stacks_starting
from kortspel import KortspelError, banka_baver, stop_the_bus
from kortspel.banka_baver.rules import SLAP, WAIT
from kortspel.cards import NAMES, pretty
from kortspel.drawing.scene import joined
from kortspel.engine.game import Setup, get_game
from kortspel.engine.tables import Tables
from kortspel.interfaces.config import EnvConfig
from kortspel.interfaces.table import Table
from kortspel.stop_the_bus.state import AND_STOP, KEEP
from kortspel_agents import load
from kortspel_app.table.coach import Coach
from kortspel_app.table.games import GUIDES
from kortspel_app.table.guide import Level
from kortspel_app.table.opponents import SeatedAgents
from kortspel_app.table.playouts import typical_guess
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
    better, played = move["moves"]
    assert (move["chapter"], played["name"]) == ("Round 1", "Swap 9♣ for 4♣, and stop")
    assert better["effect"] == "That makes three nines."
    assert move["frame"]["scene"]["middle"] == ("4C", "9S", "JD")
    assert int(better["figure"][:-1]) < 5 < 80 < int(played["figure"][:-1])


def test_the_coach_finds_no_fault_with_its_own_hint():
    best = room_for("stop_the_bus", "greedy", position=NINES).table.hint()["moves"][0]["action"]
    review = review_of(stop_the_bus, NINES, [best])
    assert (review["moves"], review["decisions"]) == ([], 1)


def test_the_coach_plays_out_against_the_opponents_at_the_table():
    env = stop_the_bus.env(2)
    env.reset(0, NINES)
    view = env.view("player_0")
    weak, strong = (
        1 - coach_for("stop_the_bus", name).try_out(view, [KEEP])[0].mean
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
                risks.append(1 - coach.try_out(view, [action])[0].mean)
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


def test_a_missed_match_is_called_a_miss_and_priced_by_its_pile():
    position = stacks_starting("7S", "2D", pile="7H JC JD JH QC QD KC AC 3C 4C 5C")
    (move,) = review_of(banka_baver, position, [WAIT])["moves"]
    better, played = move["moves"]
    assert (played["action"], better["action"]) == (WAIT, SLAP) and played["name"] == "A miss"
    assert 3 < float(better["figure"]) - float(played["figure"]) < 12


def test_nobody_is_blamed_for_a_pile_that_they_went_on_to_win():
    position = stacks_starting("7S 2H", "2D", pile="7H JC JD JH QC QD KC AC 3C 4C 5C")
    env = banka_baver.env(2)
    env.reset(0, position)
    for own in (WAIT, WAIT, SLAP):  # the sevens are missed, and the twos slapped
        for _ in range(2):
            env.step(own if env.agent_selection == "player_0" else WAIT)
    assert len(env.view("player_0").pile) <= 1
    assert coach_for("banka_baver").review(env.record())["moves"] == []


def test_the_coach_reports_its_progress_and_gives_up_when_the_table_closes():
    env, coach, seen = stop_the_bus.env(2), coach_for("stop_the_bus"), []
    env.reset(0)
    play_out(env, 0)
    coach.review(env.record(), lambda: seen.append(coach.progress))
    assert seen == sorted(seen) and seen[0] == 0 < seen[-1] < coach.progress == 1
    with pytest.raises(KortspelError, match="closing"):
        coach.review(env.record(), lambda: True)


def test_the_coachs_playouts_end_however_many_turns_the_rules_allow():
    env = stop_the_bus.env(2, max_turns=1_000_000)
    env.reset(0, NINES)
    coach = coach_for("stop_the_bus", "train-patient", max_turns=1_000_000)
    assert 0 < coach.try_out(env.view("player_0"), [3])[0].lengths.max() < 50


def test_among_equally_good_moves_it_ends_the_round():
    env = stop_the_bus.env(2)
    env.reset(
        0, NINES | {"hands": [["AC", "AD", "2H"], NINES["hands"][1]], "table": ["4C", "AS", "AH"]}
    )
    hint = coach_for("stop_the_bus").hint(env.view("player_0"))
    assert hint.advised.action >= AND_STOP and not hint.differ


def test_a_slaps_chance_is_that_of_the_hand_after_a_hint():
    """Its time is then the opponents' mean, which seldom beats the quickest of five."""
    pile, gains = "7H JC JD JH QC QD KC AC 3C 4C 5C", []
    position = stacks_starting("7S", *["2D", "2H", "2S", "2C", "3D"], pile=pile)
    room = room_for("banka_baver", "reflex", 6, 0, position)
    hint = room.table.hint()
    for seed in range(150):
        room.table.deal(seed)
        room.table.move(SLAP, 200, paused=True)
        gains.append("You took" in room.table.status(True)["frames"][0]["news"])
    slap, other = (float(each["figure"]) for each in hint["moves"])
    assert hint["moves"][0]["action"] == SLAP
    assert (slap - other) / 12 == pytest.approx(np.mean(gains), abs=0.04) and np.mean(gains) < 0.1


def played_by_the_rules(game, view, line):
    """A line's events up to the end of its round or pile, and when the user pressed a button."""
    setup = Setup.of(get_game(game), view.num_players, {})
    tables = Tables([setup], 1)
    tables.states[:], tables.seeded = line.start, True
    table, events = Table(EnvConfig.of(setup.game, {"num_players": view.num_players}), tables), []
    for name in ("hand", "table", "known", "pile", "stacks"):
        assert getattr(table.view(0), name, None) == getattr(view, name, None)
    cues = []
    for action in line.actions:
        table.check_legal(action)
        if game == "banka_baver" and (now := table.view(0)).to_act == 0 and action != WAIT:
            cues.append(
                f"You pressed {('', 'Slap', 'Pounce')[action]} while {pretty(now.pile[-1])}"
            )
        table.step(action)
        events += table.last_events()
    ends = [at for at, event in enumerate(events) if event.kind in ("deal", "take")]
    return events[: ends[0] + 1] if ends else events, cues


def check_line(game, view, names, line, told, standing):
    events, cues = played_by_the_rules(game, view, line)
    text = " ".join(step["text"] for step in told["steps"])
    assert [
        step["text"].removesuffix(" was on top.") for step in told["steps"] if step["is_cue"]
    ] == cues
    of = lambda kind, seat=None: [e for e in events if e.kind == kind and seat in (None, e.seat)]  # noqa: E731
    assert cards_in(text) <= {
        *getattr(view, "pile", ()),
        *(card for e in events for card in e.cards),
    }
    if game == "banka_baver":
        (take,) = of("take")
        assert f"{names[take.seat]} took {take.amount:.0f} card" in text
        said = re.findall(r"(\w+) laid (\w+.)", text)
        laid = [(names[e.seat], pretty(e.cards[0])) for e in of("lay")]
        assert said in (laid, laid[:-1])  # a card that is pounced on is told as a match
        left = len(view.stacks[0]) - len(of("lay", 0)) - len(of("penalty", 0))
        assert standing == left + take.amount * (take.seat == 0)
    else:
        swaps = [(names[e.seat], pretty(e.cards[1]), pretty(e.cards[0])) for e in of("swap")]
        assert re.findall(r"(\w+) took (\w+.) and left (\w+.)", text) == swaps
        assert all(told["end"]["places"][e.seat]["cards"] == e.cards for e in of("show"))
        losers = [names[e.seat] for e in of("lose_token")]
        assert f"{joined(losers)} lost a token" in text if losers else "Nobody lost" in text
        assert standing == (not of("lose_token", 0))


@pytest.mark.parametrize("count", [10, pytest.param(200, marks=pytest.mark.slow)])
def test_every_line_is_a_game_that_the_rules_allow_and_says_only_what_happened(
    game, package, count
):
    coach, tips = coach_for(game), 0
    views = users_views(package, load(SCRIPTED[game], game, 0), range(999))
    for view, _ in islice(views, 0, 3 * count, 3):
        hint = coach.hint(view)
        assert coach.tip(view, hint.advised.action) is None
        tip = coach.tip(view, view.legal_actions[len(view.legal_actions) // 2])
        tips += tip is not None
        for contrast in filter(None, (hint, tip)):
            told, guess = coach.told(contrast), typical_guess(*contrast[1:])
            assert game == "banka_baver" or set(told["guessed"]) == set(NAMES) - {
                *view.hand,
                *view.table,
                *view.known[1],
            }
            sides = contrast.advised, contrast.other
            for tried, line, side in zip(sides, contrast.lines, told["moves"], strict=True):
                check_line(game, view, ["You", "Otter"], line, side, tried.standings[guess])
            assert not contrast.differ or sides[0].standings[guess] > sides[1].standings[guess]
    assert tips > count / 4
