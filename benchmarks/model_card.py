"""The figures of docs/pretrained.md, on deals used for neither training nor selection.

python benchmarks/model_card.py GAME
"""

import sys
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from ours import SCRIPTED

from kortspel import banka_baver, stop_the_bus
from kortspel.stop_the_bus.candidates import CANDIDATE
from kortspel_agents import Agent, benchmark, from_policy

GAMES = {"stop_the_bus": 20_000, "banka_baver": 2000}
SEED = 2026
HOUSE_RULES = {
    "stop_the_bus": [{"stand_pat": True}],
    "banka_baver": [{"pounce": False}, {"early_penalty": "card"}],
}


def stopping_at(threshold: float) -> Agent:
    """The strongest swap, and a stop once it beats this share of all hands."""
    part = stop_the_bus.encoder().layout["candidates"]

    def choose(seen: Any, masks: Any) -> Any:
        strengths = np.cbrt(seen[:, part][:, CANDIDATE.at.strength :: CANDIDATE.size][:, :9])
        return strengths.argmax(1) + 9 * ((strengths.max(1) >= threshold) & masks[:, 9])

    return from_policy(choose, "stop_the_bus", name=f"stops at {threshold:.0%} strength")


def counter_that(
    name: str, pounces_at: float = 1.0, fouls: bool = False, wild: float = 0.0
) -> Agent:
    layout, rng = banka_baver.encoder().layout, np.random.default_rng(0)

    def choose(seen: Any, masks: Any) -> Any:
        pounce = (seen[:, layout["next_matches"].start] >= pounces_at) | (
            rng.random(len(seen)) < wild
        )
        first, _, second = seen[:, layout["own_next"]].T[:3]
        paying = (seen[:, layout["next_layer"].start] * seen[:, layout["claimant"].start + 1]) > 0
        slap = (seen[:, layout["match"].start] > 0) | (fouls & paying & (first == 0) & (second > 0))
        return np.where(slap, 1, 2 * (pounce & masks[:, 2]))

    return from_policy(choose, "banka_baver", name=name)


def matches(game: str) -> Iterator[tuple[Any, int, dict[str, Any]]]:
    for players in range(2, 7):
        yield SCRIPTED[game], players, {}
    yield "search", 2, {}
    for rules in HOUSE_RULES[game]:
        for players in (2, 4):
            yield SCRIPTED[game], players, rules
    if game == "stop_the_bus":
        styles = [stopping_at(threshold) for threshold in (0.0, 0.6, 0.9, 0.97)]
    else:
        styles = [
            counter_that("pounces on any chance over 10%", pounces_at=0.1),
            counter_that("pounces blind one time in five", wild=0.2),
            counter_that("fouls to reach a court card", fouls=True),
        ]
    for style in styles:
        yield style, 2, {}


def main(game: str, agent: str = "pretrained") -> None:
    warnings.filterwarnings("ignore", ".*plays under other rules")
    print("| Against | Players | Rules | Won | 95% interval |\n|---|---|---|---|---|")
    for opponent, players, rules in matches(game):
        report = benchmark(game, agent, opponent, players, games=GAMES[game], seed=SEED, **rules)
        found = report.results[0]
        name = f"`{opponent}`" if isinstance(opponent, str) else found.opponent
        changes = "".join(f"`{key}={value!r}`" for key, value in rules.items())
        interval = "{:.1%} to {:.1%}".format(*found.ci95)
        print(f"| {name} | {players} | {changes} | {found.win_rate:.1%} | {interval} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
