"""Lessons, levels and the coach."""

import re
import runpy

import pytest

from helpers import ROOT, SCRIPTED, play_out, stacks_starting
from kortspel import KortspelError, banka_baver, stop_the_bus
from kortspel.banka_baver.rules import POUNCE, SLAP, WAIT
from kortspel.drawing.lessons import OPENING
from kortspel.engine import chance
from kortspel.engine.game import Setup, get_game
from kortspel.stop_the_bus.actions import AND_STOP
from kortspel_agents import load
from kortspel_agents.search.determinizations import Determinizations
from kortspel_app.table.coach import Coach
from kortspel_app.table.games import GUIDES
from kortspel_app.table.guide import STRONGEST
from kortspel_app.table.opponents import SeatedAgents
from kortspel_app.table.replay import Replay
from table_helpers import room_for

RARE = {
    "stop_the_bus": [
        ({"max_turns": 1}, {"hands": [["2C", "2D", "2H"], ["5H", "6H", "7H"]]}),
        ({"tokens": 2}, {"hands": [["2C", "4D", "9H"], ["2D", "4H", "9S"]]}),
        ({"tokens": 1}, {"hands": [["2C", "4D", "9H"], ["2D", "4H", "9S"]]}),
    ],
}


def test_every_tag_has_a_lesson_and_every_lesson_has_its_moment(game, package):
    def note(env):
        for frame in Replay(env.record(), 0).frames(0):
            topics.update(frame.topics)
            tags.update(tag for place in frame.scene.places for tag in place.tags)

    topics, tags = {OPENING}, set()
    for seed in range(12):
        env = package.env(4, **({"max_cards": 150} if game == "banka_baver" else {}))
        env.reset(seed)
        play_out(env, seed)
        note(env)
    for rules, position in RARE.get(game, []):
        env = package.env(2, stand_pat=True, **rules)
        env.reset(0, position | {"table": ["KC", "QD", "8S"], "dealer": 1})
        for _ in range(2):
            env.step(0 if "max_turns" in rules else 18)
        note(env)

    lessons = get_game(game).lessons(Setup.of(get_game(game), 4, {}))
    assert {lesson.topic for lesson in lessons} <= topics | tags
    words = " ".join(f"{lesson.title} {lesson.text}" for lesson in lessons).lower()
    hand_or_time = r"\d+ ms|\w+ high|(a|three) .*"
    assert {
        tag for tag in tags if tag not in words and not re.fullmatch(hand_or_time, tag)
    } == set()


@pytest.mark.parametrize(
    ("game", "rules", "said", "unsaid"),
    [
        ("stop_the_bus", {"tokens": 1, "max_turns": 7}, ["with 1 token,", "7 turns"], ["pat"]),
        ("banka_baver", {"early_penalty": "card", "early_rate": 0.2}, ["20%"], ["lost turn"]),
        ("banka_baver", {"early_rate": 0}, ["pounce"], ["early"]),
        ("banka_baver", {"pounce": False}, ["52 cards"], ["pounce"]),
    ],
)
def test_the_lessons_follow_the_house_rules(game, rules, said, unsaid):
    words = str(get_game(game).lessons(Setup.of(get_game(game), 4, rules)))
    assert [each for each in said + unsaid if each in words] == said


@pytest.mark.parametrize(("players", "has_leftovers"), [(4, False), (8, True)])
def test_leftover_cards_are_explained_where_there_are_some(players, has_leftovers):
    lessons = get_game("banka_baver").lessons(Setup.of(get_game("banka_baver"), players, {}))
    assert ("left over" in str(lessons)) == has_leftovers


def test_the_top_level_plays_as_the_strongest_agent_does_anywhere(game, package):
    level, env = GUIDES[game].levels[-1], package.env(2)
    assert (level.agents, level.rules) == ((STRONGEST,), {})
    opponents, agent = SeatedAgents(Setup.of(get_game(game), 2, {}), level), load(STRONGEST, game)
    env.reset(0)
    opponents.reset(0)
    agent.reset(int(chance.derive(0, chance.AGENT, 0)))
    theirs = [view for view, _ in play_out(env, 0, 200) if view.seat]
    assert [opponents.act(view) for view in theirs] == [agent.act(view) for view in theirs]


@pytest.mark.slow
def test_a_newcomer_wins_a_quarter_to_a_half_at_the_first_level():
    script = runpy.run_path(str(ROOT / "benchmarks/levels.py"))
    assert 25 <= script["games_won"](script["NEWCOMER"], GUIDES["banka_baver"].levels[0], 100) <= 50


def test_the_adviser_is_the_same_whoever_the_opponents_are():
    rooms = [
        room_for("stop_the_bus", name, position={"dealer": 1}) for name in ("random", "greedy")
    ]
    first, second = (room.table.hint() for room in rooms)
    view = rooms[0].table._view()
    assert first == second
    assert first["chances"] == load(STRONGEST, "stop_the_bus").probabilities(view).tolist()


def review_of(package, position, actions, **rules):
    """Against the scripted agent, as far as the user's last action."""
    env, game = package.env(2, **rules), package.__name__.split(".")[-1]
    opponent, left = load(SCRIPTED[game], game, 0), list(actions)
    env.reset(0, position)
    while left:
        view = env.view(env.agent_selection)
        env.step(opponent.act(view) if view.seat else left.pop(0))
    return Coach(Setup.of(get_game(game), 2, rules)).review(env.record())


def test_the_coach_finds_a_blunder_and_does_not_look_at_hidden_cards():
    reviews = []
    for hidden in (["AS", "AH", "AD"], ["3H", "5S", "8D"]):
        position = {"hands": [["2H", "9C", "9D"], hidden], "table": ["4C", "9S", "JD"], "dealer": 1}
        reviews.append(review_of(stop_the_bus, position, [AND_STOP + 3]))
    assert reviews[0] == reviews[1]
    (move,) = reviews[0]["moves"]
    assert move["played"]["name"] == "Swap 9♣ for 4♣, and stop"
    assert move["better"]["effect"] == "That makes three nines."
    assert move["frame"]["scene"]["middle"] == ("4C", "9S", "JD")
    with_yours, with_better = map(int, re.findall(r"(\d+)%", move["cost"]))
    assert with_better < 5 < 80 < with_yours


def test_the_coach_finds_no_fault_with_the_advisers_own_move():
    position = {"hands": [["2H", "9C", "9D"], ["3H", "5S", "8D"]], "table": ["4C", "9S", "JD"]}
    room = room_for("stop_the_bus", "greedy", position=position | {"dealer": 1})
    best = room.table.hint()["moves"][0]["action"]
    review = review_of(stop_the_bus, position | {"dealer": 1}, [best])
    assert (review["moves"], review["agreed"], review["decisions"]) == ([], 1, 1)


def test_the_coach_prices_a_missed_match_by_its_pile():
    position = stacks_starting("7S", "2D", pile="7H JC JD JH QC QD KC AC 3C 4C 5C")
    (move,) = review_of(banka_baver, position, [WAIT])["moves"]
    assert (move["played"]["action"], move["better"]["action"]) == (WAIT, SLAP)
    assert 3 < float(re.search(r"[\d.]+(?= cards)", move["cost"])[0]) < 20


def test_a_pounce_that_lapses_says_so():
    room = room_for("banka_baver", "reflex", position=stacks_starting("7S", "2D", pile="7H 3C"))
    room.table.move(POUNCE, None)
    assert "Your pounce came to nothing" in room.status(with_frames=True)["frames"][0]["news"]


def test_the_coachs_playouts_end_however_many_turns_the_rules_allow(monkeypatch):
    turns, play_on = [], Determinizations.play_on

    def watched(games, *others):
        play_on(games, *others)
        turns.append(games.public("moves").max())

    monkeypatch.setattr(Determinizations, "play_on", watched)
    position = {"hands": [["2H", "9C", "9D"], ["3H", "5S", "8D"]], "table": ["4C", "9S", "JD"]}
    review_of(stop_the_bus, position | {"dealer": 1}, [3], max_turns=1_000_000)
    assert 0 < max(turns) < 50


def test_the_coach_gives_up_when_the_table_closes():
    env = stop_the_bus.env(2)
    env.reset(0)
    play_out(env, 0)
    with pytest.raises(KortspelError, match="closing"):
        Coach(Setup.of(get_game("stop_the_bus"), 2, {})).review(env.record(), lambda: True)
