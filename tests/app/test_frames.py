"""Frames are true to the game, and say why."""

import re
from collections import Counter

import numpy as np
import pytest
from PIL import Image

from helpers import cli, play_out, stacks_starting
from kortspel import banka_baver, stop_the_bus
from kortspel.banka_baver.rules import POUNCE, SLAP, WAIT
from kortspel.cards import pretty
from kortspel.drawing.picture import HEIGHT, wrapped
from kortspel.stop_the_bus.state import KEEP
from kortspel_app.table.replay import Replay


def frames_of(env, seat=None):
    return Replay(env.record(), seat).frames(seat)


def showdown(*hands, tokens=3):
    env = stop_the_bus.env(len(hands), stand_pat=True, tokens=tokens)
    env.reset(0, {"hands": [hand.split() for hand in hands], "table": ["3C", "3D", "3H"]})
    for _ in hands:
        env.step(KEEP)
    return next(frame for frame in frames_of(env) if frame.is_recap)


@pytest.mark.parametrize(
    ("worse", "better", "marked", "reason"),
    [
        ("4C 8S KH", "2D 9H KS", "8S 9H", "king high, and player_1's 9♥ beat player_0's 8♠"),
        ("4C 8S KH", "5D 8H KS", "4C 5D", "5♦ beat player_0's 4♣"),
        (
            "9C 9S AH",
            "TD TH 2S",
            "9C 9S TD TH",
            "nines. player_1 had the next worst: a pair of tens",
        ),
        ("9C 9S 2H", "9D 9H AS", "2H AS", "a pair of nines, and player_1's A♠ beat"),
        ("2C 8C KC", "4D 8D KD", "2C 4D", "a flush, king high, and"),
        ("2C 8C KC", "4D 5H 6S", "", "The worst hand was a flush, king high."),
        ("2C 8S KC", "2D 8H KS", "", "suits never break a tie"),
    ],
)
def test_a_showdown_says_what_decided_it(worse, better, marked, reason):
    frame = showdown(worse, better, "QC QD QH")
    assert set(frame.scene.marked) == set(marked.split())
    assert reason in frame.news


def test_a_tie_on_the_last_tokens_says_why_nobody_lost():
    assert showdown("2C 8S KC", "2D 8H KS", tokens=1).news.startswith("Nobody lost a token")


def told(position, *actions, **rules):
    env = banka_baver.env(2, **rules)
    env.reset(0, position)
    for action in actions:
        env.step(action)
    return frames_of(env)


@pytest.mark.parametrize(
    ("pile", "tops", "actions", "marked", "news"),
    [
        ("3C 7H", ("7S", "2D"), [SLAP, WAIT], "7H 7S", "7♠ matched the card under it, 7♥."),
        ("7H 3C", ("7S", "2D"), [SLAP, SLAP], "7H 7S", "7♠ matched the bottom card, 7♥."),
        ("7H 3C", ("7S", "2D"), [WAIT, WAIT], "7H 7S", "7♥, but nobody slapped."),
        ("7H", ("3C", "7S"), [POUNCE, POUNCE], "7H 7S", "won the draw"),
        ("7H", ("AC", "2D 4D 5D 6D"), [WAIT] * 10, "AC", "The debt for player_0's A♣ was paid"),
    ],
)
def test_a_pile_says_why_it_moved_and_marks_the_cards(pile, tops, actions, marked, news):
    frame = told(stacks_starting(*tops, pile=pile), *actions, early_rate=0)[-2]
    assert set(frame.scene.marked) == set(marked.split()) <= set(frame.scene.middle)
    assert news in frame.news


def test_an_early_pounce_says_so_and_does_not_give_the_match_away():
    frame = told(stacks_starting("3C", "7S", pile="7H"), POUNCE, WAIT, early_rate=1)[-1]
    assert "player_0 pounced too early, which costs a turn." in frame.news
    assert "match" not in str(frame)
    assert not frame.scene.marked


@pytest.mark.parametrize("players", [2, 3, 7, 16])
@pytest.mark.parametrize("penalty", ["turn", "card"])
def test_every_frame_of_banka_baver_holds_all_the_cards_where_they_are(players, penalty):
    env = banka_baver.env(players, early_rate=0.3, early_penalty=penalty, max_cards=300)
    env.reset(players)
    play_out(env, 0)
    frames = frames_of(env)
    for before, frame in zip([None, *frames], frames, strict=False):
        scene = frame.scene
        assert all(all(place.cards) for place in scene.places)
        assert [len(place.cards) for place in scene.places] == [
            min(place.stack, 3) for place in scene.places
        ]
        shown = [*scene.middle, *(card for place in scene.places for card in place.cards)]
        assert max(Counter(shown).values()) == 1
        if frame is not frames[-1]:
            in_the_middle = sum(int(w) for w in scene.caption.split(", ")[0].split()[:1])
            if "penalty" in scene.caption:
                in_the_middle += int(scene.caption.split(", ")[1].split()[0])
            assert in_the_middle + sum(place.stack for place in scene.places) == 52
        for line in (line for line in frame.lines if " laid " in line):
            assert line.endswith(f"{pretty(scene.middle[-1])}.")
            if before and not before.is_recap:
                layer = int(line.split()[0].removeprefix("player_"))
                assert before.scene.places[layer].cards[0] == scene.middle[-1]


def test_the_log_tells_the_events_of_the_views_in_their_order(package):
    env = package.env(3)
    env.reset(1)
    asked = [view for view, _ in play_out(env, 0) if view.seat == env.result.winner]
    events = [event for view in asked for event in view.events]
    with_cards = [event for event in events if event.kind in ("lay", "swap", "show")]
    verbs = r"player_(\d) (?:laid|took (?!the)|showed)(.*)"
    lines = [line for frame in frames_of(env) for line in frame.lines]
    told = [found for line in lines if (found := re.fullmatch(verbs, line))]
    assert len(told) >= len(with_cards) > 20
    for event, line in zip(with_cards, told, strict=False):
        assert int(line[1]) == event.seat
        assert all(pretty(card) in line[2] for card in event.cards)


def test_the_cards_left_over_from_the_deal_are_told():
    env = banka_baver.env(5)
    env.reset(0)
    (frame,) = frames_of(env)
    assert [line.split()[3] for line in frame.lines if "left over" in line] == [
        f"{pretty(card)}," for card in frame.scene.middle[:2]
    ]


def test_the_last_frame_shows_the_end(package):
    env = package.env(3)
    env.reset(1)
    play_out(env, 0)
    scene = frames_of(env)[-1].scene
    held = [place.tokens if place.stack is None else place.stack for place in scene.places]
    assert scene.caption == f"player_{env.result.winner} won"
    assert [seat for seat, number in enumerate(held) if number] == [env.result.winner]
    assert package is stop_the_bus or (sum(held), scene.middle) == (52, ())


def test_a_game_that_runs_too_long_says_so():
    frames = told(stacks_starting("3C", "7S"), WAIT, WAIT, max_cards=1)
    assert frames[-1].news == "Nobody won: the game ran too long."


def test_a_long_line_is_wrapped_and_not_cut():
    line = " ".join(f"{n} ms before Åsa," for n in range(40))
    assert len(wrapped([line])) > 3
    assert " ".join(wrapped([line])) == line


def test_a_gif_has_room_for_every_line_and_rests_on_its_last_frame(here):
    env = stop_the_bus.env(8, tokens=1)
    env.reset(0)
    play_out(env, 0)
    env.record().save("game.json")
    frames = frames_of(env)
    at = next(index for index, frame in enumerate(frames) if frame.is_recap)
    assert cli("replay", "game.json", "--gif", "game.gif", "--last", at + 2).exit_code == 0
    with Image.open("game.gif") as gif:
        gif.seek(at)
        band = np.array(gif.convert("L"))[HEIGHT:]
        inked = (band > 128).any(axis=1).astype(int)
        assert (np.diff(inked) == 1).sum() == len(frames[at].lines) > 10
        gif.seek(at + 1)
        assert gif.info["duration"] >= 4000
