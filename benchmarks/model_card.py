"""The tables of docs/pretrained.md, on deals used for neither training nor selection.

python benchmarks/model_card.py GAME [TABLE]... [--folder runs/model-card] [--workers 0]

Each finished figure is kept in the folder, under the weights that made it, and is not played again.
After a change to a search, a bot or the trainer, start with an empty folder.
"""

import argparse
import hashlib
import json
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from ours import SCRIPTED

from kortspel.engine.game import get_game
from kortspel.facade import core_of
from kortspel_agents import benchmark, load
from kortspel_agents.loading import built_in_names

SEED = 2026
GAMES = {"stop_the_bus": 20_000, "banka_baver": 2000}
GAMES_WITH_SEARCH = {"stop_the_bus": 2000, "banka_baver": 600}
GAMES_OF_A_ROUT = 200  # a search against a weak bot
EXPLOITER_STEPS = 2_000_000
WEAK_BOTS = {"stop_the_bus": ["random"], "banka_baver": ["random", "reflex"]}
HOUSE_RULES = {
    "stop_the_bus": [{"stand_pat": True}],
    "banka_baver": [{"pounce": False}, {"early_penalty": "card"}],
}

Rows = Iterator[list[str]]  # the heads first


@dataclass(frozen=True)
class Card:
    game: str
    folder: Path
    workers: int

    @property
    def versions(self) -> list[str]:
        names = built_in_names(get_game(self.game))
        return [name for name in ("pretrained", "pretrained-v1") if name in names]

    def won(self, agent: str, opponent: str, players: int = 2, **rules: object) -> str:
        searches = "search" in agent + opponent
        games = (GAMES_WITH_SEARCH if searches else GAMES)[self.game]
        if searches and opponent in WEAK_BOTS[self.game]:
            games = GAMES_OF_A_ROUT

        def play(path: Path) -> None:
            options = {"games": games, "seed": SEED, "workers": self.workers if searches else 1}
            benchmark(self.game, agent, opponent, players, **options, **rules).save(path)

        return self._figure([agent, opponent], [players, rules, games], play)

    def exploited(self, target: str, method: str, start: str | None) -> str:
        flags = ["--method", method, "--seed", SEED, *(["--start", start] if start else [])]
        if method == "search":
            flags += ["--games", GAMES_WITH_SEARCH[self.game]]
        else:
            flags += ["--games", GAMES[self.game], "--steps", EXPLOITER_STEPS]

        def play(path: Path) -> None:
            with tempfile.TemporaryDirectory() as run:
                own = ["--workers", self.workers] if method == "search" else ["--out", run]
                words = ["exploit", self.game, target, *flags, *own, "--json", path]
                command = [sys.executable, "-m", "kortspel_app", *map(str, words)]
                subprocess.run(command, check=True, stdout=subprocess.DEVNULL)

        return self._figure([start or target, target], flags, play)

    def _figure(self, agents: list[str], settings: object, play: Callable[[Path], None]) -> str:
        known_by = [[name, core_of(load(name, self.game)).provenance()] for name in agents]
        key = json.dumps([self.game, SEED, known_by, settings]).encode()
        path = self.folder / f"{self.game}-{hashlib.sha256(key).hexdigest()[:16]}.json"
        if not path.exists():
            play(path)
        (result,) = json.loads(path.read_text("utf-8"))["results"]
        return "{:.1%} ({:.1%} to {:.1%})".format(result["win_rate"], *result["ci95"])


def quoted(names: Iterable[str]) -> list[str]:
    return [f"`{name}`" for name in names]


def exploiters(card: Card) -> Rows:
    yield ["Exploiter", *(f"Against {name}" for name in quoted(card.versions))]
    for start in card.versions:
        wins = (card.exploited(target, "search", start) for target in card.versions)
        yield [f"Search from `{start}`", *wins]


def trained(card: Card) -> Rows:
    yield ["Exploiter", *(f"Against {name}" for name in quoted(card.versions))]
    yield ["PPO from the target", *(card.exploited(each, "ppo", each) for each in card.versions)]
    yield ["Fresh PPO", *(card.exploited(each, "ppo", None) for each in card.versions)]


def opponents(card: Card) -> Rows:
    bot = SCRIPTED[card.game]
    matches: list[tuple[str, int, dict[str, object]]] = [
        *((rival, players, {}) for rival in ("pretrained", bot) for players in (2, 4, 8)),
        ("search", 2, {}),
        *((bot, 2, rules) for rules in HOUSE_RULES[card.game]),
    ]
    yield ["Against", "Players", *quoted(card.versions)]
    for rival, players, rules in matches:
        changes = "".join(f", `{key}={value!r}`" for key, value in rules.items())
        wins = (
            "" if name == rival else card.won(name, rival, players, **rules)
            for name in card.versions
        )
        yield [f"`{rival}`{changes}", str(players), *wins]


def crowds(card: Card) -> Rows:
    agents = [SCRIPTED[card.game], *card.versions]
    yield ["Against", "Players", *quoted(agents)]
    for rival in WEAK_BOTS[card.game]:
        for players in range(2, 9):
            yield [f"`{rival}`", str(players), *(card.won(each, rival, players) for each in agents)]


def searching(card: Card) -> Rows:
    yield ["Against", "`pretrained`", "`pretrained+search`"]
    yield ["`pretrained`", "", card.won("pretrained+search", "pretrained")]
    for rival in (SCRIPTED[card.game], *WEAK_BOTS[card.game]):
        yield [f"`{rival}`", card.won("pretrained", rival), card.won("pretrained+search", rival)]


TABLES = {table.__name__: table for table in (exploiters, trained, opponents, crowds, searching)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game", choices=GAMES)
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=", ".join(TABLES))
    parser.add_argument("--folder", type=Path, default=Path("runs/model-card"))
    parser.add_argument("--workers", type=int, default=0, help="where a search plays")
    given = parser.parse_args()
    if unknown := set(given.tables) - set(TABLES):
        parser.error(f"no such table: {', '.join(unknown)}")
    warnings.filterwarnings("ignore", ".*plays under other rules")
    card = Card(given.game, given.folder, given.workers)
    for name in given.tables or TABLES:
        for place, row in enumerate(TABLES[name](card)):
            print(f"| {' | '.join(row)} |", flush=True)
            if place == 0:
                print("|---" * len(row) + "|")
        print()


if __name__ == "__main__":
    main()
