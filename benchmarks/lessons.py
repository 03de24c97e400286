"""What the strongest agents do that a person could use: docs/results/lessons.md."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations
from statistics import fmean
from typing import Any

from manual import DOCS, markdown, rewrite
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from kortspel import banka_baver, stop_the_bus
from kortspel.banka_baver.encoders.features import FORECAST
from kortspel.cards import parse_cards
from kortspel.facade import core_of
from kortspel.stop_the_bus.ranking import HIGH_CARD, PAIR, RANKING, strength
from kortspel_agents import benchmark, from_policy, load

AGENTS, TABLES = {"stop_the_bus": "pretrained-v2", "banka_baver": "pretrained-v1"}, 50
BANDS = [
    "queen high\nor less",
    "king\nhigh",
    "ace\nhigh",
    "pair\n2–5",
    "pair\n6–9",
    "pair\n10–A",
    "flush\nor better",
]
ENDS = ["is won", "is lost", "comes to a match", "stays open"]
FEWEST_POSITIONS = 200
PILES = ["1–2", "3–4", "5–6", "7–9", "10+"]


def self_play(package: Any, game: str, players: int, decisions: int) -> Iterator[tuple[Any, int]]:
    tables, agent = package.batch(TABLES, num_players=players), load(AGENTS[game], game, seed=0)
    tables.reset(seed=2026)
    for _ in range(decisions // TABLES):
        views = tables.views()
        actions = agent.act(views)
        yield from zip(views, actions.tolist(), strict=True)
        tables.step(actions)


def sets_up(view: Any, action: int) -> bool:
    """Whether a card that this swap leaves on the table would make the hand a flush or better."""
    hand, table = parse_cards(view.hand, "hand"), parse_cards(view.table, "table")
    hand[action // 3], table[action % 3] = table[action % 3], hand[action // 3]
    onward = (strength(*kept, card) for kept in combinations(hand, 2) for card in table)
    return RANKING[max(onward)][0] > PAIR


def after_swap(view: Any, action: int) -> int:
    hand = list(view.hand)
    if action != 18:
        hand[action % 9 // 3] = view.table[action % 3]
    return int(strength(*parse_cards(hand, "hand")))


def band(hand: int) -> int:
    kind, rank, *_ = RANKING[hand]
    return max(rank - 10, 0) if kind == HIGH_CARD else 3 + min(rank // 4, 2) if kind == PAIR else 6


def bus_lessons() -> None:
    axes = Figure((7, 3.4), layout="constrained").add_subplot()
    rows = []
    for players in (2, 4, 6):
        stops, weaker, planned = defaultdict(list), [], []
        for view, action in self_play(stop_the_bus, "stop_the_bus", players, 30_000 * players):
            if view.stopper is None:
                held = after_swap(view, action)
                stops[band(held)].append(action >= 9)
                weaker.append(held < max(after_swap(view, swap) for swap in range(9)))
                planned += [sets_up(view, action)] if action < 9 else []
        axes.plot(BANDS, [fmean(stops[i]) for i in range(7)], "o-", label=f"{players} players")
        rows.append([players, f"{fmean(weaker):.0%}", f"{fmean(planned):.0%}"])
    axes.set(xlabel="the hand that it holds after its move", ylabel="stops the bus")
    save(axes, "stopping.png")
    heads = [
        "Players",
        "Passes up its strongest swap",
        "Leaves itself a card for a flush or better",
    ]
    rewrite("lessons-swaps", markdown(heads, rows))


def banka_lessons() -> None:
    encode, layout = banka_baver.encoder(), banka_baver.encoder().layout
    pounces, fouls = defaultdict(list), defaultdict(list)
    for view, action in self_play(banka_baver, "banka_baver", 2, 300_000):
        seen = encode(view)
        if seen[layout["match"]].any() or view.next_to_lay is None:
            continue
        own_card = view.next_to_lay == view.seat
        if view.stacks[view.next_to_lay][0] is None:
            size = len(view.pile) + len(view.penalty_cards)
            pounces[own_card, sum(size > edge for edge in (2, 4, 6, 9))].append(action == 2)
        elif own_card and len(view.stacks[view.seat]) > 1:
            now, paid = seen[layout["forecasts"]].reshape(-1, FORECAST.size)[:2]
            ends = [ENDS[[*f[:3], 1].index(1)] for f in (now, paid)]
            fouls[tuple(ends)].append(action == 1)
    axes = Figure((7, 3.2), layout="constrained").add_subplot()
    for own_card, label in ((False, "the opponent's card"), (True, "its own card")):
        axes.plot(PILES, [fmean(pounces[own_card, i]) for i in range(5)], "o-", label=label)
    axes.set(xlabel="cards in the middle", ylabel="pounces on an unknown card")
    save(axes, "pouncing.png")
    rows = [
        [*change, f"{fmean(did):.0%}"]
        for change, did in sorted(fouls.items(), key=lambda item: -fmean(item[1]))
        if len(did) >= FEWEST_POSITIONS and ENDS[-1] not in change
    ]
    heads = ["Without a foul, the pile", "With a foul, the pile", "The agent fouls"]
    rewrite("lessons-fouls", markdown(heads, rows))


def worth_of_habits() -> None:
    """The same network, with one habit replaced by waiting."""
    network = core_of(load(AGENTS["banka_baver"], "banka_baver")).network
    layout = banka_baver.encoder("features-v1").layout

    def without(habit: str) -> Any:
        def choose(seen: Any, masks: Any) -> Any:
            actions = (network.run(network.inputs(seen), False).logits - 1e9 * ~masks).argmax(1)
            foul = (actions == 1) & (seen[:, layout["match"].start] == 0)
            gamble = (actions == 2) & (seen[:, layout["next_matches"].start] < 1)
            return (
                actions
                * ~{"nothing": foul & False, "wrong slaps": foul, "unsure pounces": gamble}[habit]
            )

        return from_policy(choose, "banka_baver", "features-v1")

    def row(habit: str) -> list[str]:
        (won,) = benchmark(
            "banka_baver", without(habit), "counter", 2, games=4000, seed=2026
        ).results
        return [habit, f"{won.win_rate:.1%} ± {50 * (won.ci95[1] - won.ci95[0]):.1f}"]

    rows = map(row, ("nothing", "wrong slaps", "unsure pounces"))
    rewrite("lessons-habits", markdown(["Replaced by waiting", "Wins against `counter`"], rows))


def save(axes: Any, name: str) -> None:
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set_ylim(-0.03, 1.03)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    axes.figure.savefig(DOCS / "pictures" / name, dpi=110)


if __name__ == "__main__":
    bus_lessons()
    banka_lessons()
    worth_of_habits()
