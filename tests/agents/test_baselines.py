import pytest

from helpers import SCRIPTED, random_moves, stacks_starting, view_of
from kortspel import KortspelError, banka_baver, stop_the_bus
from kortspel.cards import parse_cards
from kortspel.stop_the_bus.ranking import SHARE_BEATEN, strength
from kortspel_agents import benchmark, load


def greedy_by_the_book(view):
    def value(cards):
        return SHARE_BEATEN[strength(*parse_cards(cards, "hand"))]

    swaps = [
        [*view.hand[:h], view.table[t], *view.hand[h + 1 :]] for h in range(3) for t in range(3)
    ]
    best, held = max(map(value, swaps)), value(view.hand)
    if 18 in view.legal_actions and best <= held and (held >= 0.8 or view.stopper is not None):
        return 18
    return list(map(value, swaps)).index(best) + 9 * (best >= 0.8 and view.stopper is None)


def is_match(pile):
    return len(pile) > 1 and pile[-1][0] in (pile[-2][0], pile[0][0])


def counter_by_the_book(view):
    if is_match(view.pile):
        return 1
    coming = 2 in view.legal_actions and view.stacks[view.next_to_lay][0]
    return 2 if coming and is_match((*view.pile, coming)) else 0


@pytest.mark.parametrize(
    ("game", "env", "name", "book"),
    [
        ("stop_the_bus", stop_the_bus.env(stand_pat=True), "greedy", greedy_by_the_book),
        ("stop_the_bus", stop_the_bus.env(), "greedy", greedy_by_the_book),
        ("banka_baver", banka_baver.env(2), "reflex", lambda view: int(is_match(view.pile))),
        ("banka_baver", banka_baver.env(2), "counter", counter_by_the_book),
    ],
)
def test_a_script_does_what_the_manual_says(game, env, name, book):
    agent, chosen = load(name, game), set()
    for seed in range(15):
        env.reset(seed=seed)
        for view, _ in random_moves(env, seed, 200):
            chosen.add(book(view))
            assert agent.act(view) == book(view)
    assert len(chosen) >= 2 + (name != "reflex")


def test_random_is_uniform_over_legal_actions_and_follows_its_seed():
    env = stop_the_bus.env()
    env.reset(seed=0)
    env.step(18)
    view, (first, second) = view_of(env), (load("random", "stop_the_bus", seed=1) for _ in range(2))
    actions = [first.act(view) for _ in range(1800)]
    assert actions[:50] == [second.act(view) for _ in range(50)]
    assert [actions.count(action) for action in range(9)] == pytest.approx([200] * 9, abs=45)


def test_search_fouls_on_purpose_to_bring_up_a_jack():
    env = banka_baver.env(2)
    env.reset(
        seed=0,
        options=stacks_starting("3C JC 8C", "JD 4D 6D 9D", pile="KS QS AS 2S") | {"first": 1},
    )
    seen = env._core.tables.states[0]["seen"]
    seen["face"], seen["unshown"] = env._core.tables.states[0]["deck"], 0
    env.step(0)
    assert load("search", "banka_baver", seed=0).act(view_of(env)) == 1


def test_search_beats_the_best_script_and_takes_a_budget(game):
    games, least = {"stop_the_bus": (600, 0.53), "banka_baver": (60, 0.7)}[game]
    report = benchmark(game, "search:30", SCRIPTED[game], 2, games=games)
    assert report.results[0].win_rate > least
    assert report.agents["search:30"] == {"budget": 30}
    with pytest.raises(KortspelError, match="budget"):
        load("search:0", game)


def test_an_agent_refuses_a_view_that_it_cannot_act_on():
    env = stop_the_bus.env()
    env.reset(seed=0, options={"dealer": 0})
    with pytest.raises(KortspelError, match="not to act"):
        load("greedy", "stop_the_bus").act(env.view("player_0"))
    with pytest.raises(KortspelError, match="view of Banka"):
        load("counter", "banka_baver").act(view_of(env))
    with pytest.raises(KortspelError, match="Did you mean 'greedy'"):
        load("gredy", "stop_the_bus")
