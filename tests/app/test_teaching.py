"""Lessons and levels."""

import re
import runpy

import pytest

from helpers import ROOT, play_out, stacks_starting
from kortspel.banka_baver.rules import POUNCE
from kortspel.banka_baver.words import DELIBERATE_FOUL
from kortspel.drawing.scene import OPENING
from kortspel.engine import chance
from kortspel.engine.game import Setup, get_game
from kortspel.stop_the_bus.words import CARD_LEFT
from kortspel_agents import load
from kortspel_agents.loading import pretrained_names
from kortspel_app.table.games import GUIDES
from kortspel_app.table.opponents import SeatedAgents
from kortspel_app.table.replay import Replay
from table_helpers import room_for

OF_THE_COACH = {"stop_the_bus": CARD_LEFT, "banka_baver": DELIBERATE_FOUL}  # see test_coach.py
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

    topics, tags = {OPENING, OF_THE_COACH[game]}, set()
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
    strongest = pretrained_names(get_game(game))[-1]
    assert (level.agents, level.rules) == ((strongest,), {})
    opponents, agent = SeatedAgents(Setup.of(get_game(game), 2, {}), level), load(strongest, game)
    env.reset(0)
    opponents.reset(0)
    agent.reset(int(chance.derive(0, chance.AGENT, 0)))
    theirs = [view for view, _ in play_out(env, 0, 200) if view.seat]
    assert [opponents.act(view) for view in theirs] == [agent.act(view) for view in theirs]


@pytest.mark.slow
def test_a_newcomer_wins_a_quarter_to_a_half_at_the_first_level(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    script = runpy.run_path(str(ROOT / "benchmarks/levels.py"))
    assert 25 <= script["games_won"](script["NEWCOMER"], GUIDES["banka_baver"].levels[0], 100) <= 50


def test_a_pounce_that_lapses_says_so():
    room = room_for("banka_baver", "reflex", position=stacks_starting("7S", "2D", pile="7H 3C"))
    room.table.move(POUNCE, None)
    assert "Your pounce came to nothing" in room.status(with_frames=True)["frames"][0]["news"]
