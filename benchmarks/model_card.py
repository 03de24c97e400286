"""Rewrites the tables of docs/results/pretrained.md, on deals that are used for nothing else.

python benchmarks/model_card.py [TABLE]... [--game GAME] [--folder runs/model-card] [--workers 0]

Each finished figure is kept in the folder, under the weights that made it, and is not played again.
After a change to a search, a bot or the trainer, start with an empty folder.
"""

import argparse
import hashlib
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from manual import markdown, rewrite
from ours import SCRIPTED

from kortspel.engine.game import get_game
from kortspel.facade import core_of
from kortspel_agents import benchmark, load
from kortspel_agents.loading import pretrained_names

SEED = 2026
GAMES = {"stop_the_bus": 20_000, "banka_baver": 2000}
GAMES_WITH_SEARCH = {"stop_the_bus": 2000, "banka_baver": 600}
EXPLOITER_GAMES = {"stop_the_bus": 3000, "banka_baver": 600}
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
        """The strongest agent, and the one before it."""
        names = [name for name in pretrained_names(get_game(self.game)) if name != "pretrained-v0"]
        return names[:-3:-1]

    def won(self, agent: str, opponent: str, players: int = 2, **rules: object) -> str:
        searches = "search" in agent + opponent
        games = (GAMES_WITH_SEARCH if searches else GAMES)[self.game]

        def play(path: Path) -> None:
            options = {"games": games, "seed": SEED, "workers": self.workers if searches else 1}
            benchmark(self.game, agent, opponent, players, **options, **rules).save(path)

        return self._figure([agent, opponent], [players, rules, games], play)

    def exploited(self, target: str, method: str, start: str) -> str:
        flags = ["--method", method, "--seed", SEED, "--start", start]
        if method == "search":
            flags += ["--games", EXPLOITER_GAMES[self.game]]
        else:
            flags += ["--games", GAMES[self.game], "--steps", EXPLOITER_STEPS]

        def play(path: Path) -> None:
            with tempfile.TemporaryDirectory() as run:
                own = ["--workers", self.workers] if method == "search" else ["--out", run]
                words = ["exploit", self.game, target, *flags, *own, "--json", path]
                command = [sys.executable, "-m", "kortspel_app", *map(str, words)]
                subprocess.run(command, check=True, stdout=subprocess.DEVNULL)

        return self._figure([start, target], flags, play)

    def _figure(self, agents: list[str], settings: object, play: Callable[[Path], None]) -> str:
        known_by = [[name, core_of(load(name, self.game)).provenance()] for name in agents]
        key = json.dumps([self.game, SEED, known_by, settings]).encode()
        path = self.folder / f"{self.game}-{hashlib.sha256(key).hexdigest()[:16]}.json"
        if not path.exists():
            play(path)
        (result,) = json.loads(path.read_text("utf-8"))["results"]
        low, high = result["ci95"]
        return f"{100 * result['win_rate']:.1f} ± {50 * (high - low):.1f}"


def quoted(names: Iterable[str]) -> list[str]:
    return [f"`{name}`" for name in names]


def exploiters(card: Card) -> Rows:
    latest, _ = card.versions
    yield ["Exploiter", f"Wins against `{latest}`"]
    for start in card.versions:
        label = f"Search with the policy and critic of `{start}`"
        yield [label, card.exploited(latest, "search", start)]
    yield ["PPO from the target's weights", card.exploited(latest, "ppo", latest)]


def robust(card: Card) -> Rows:
    name = "robust-v1"
    yield ["Who wins", "Against", "Games won"]
    if name in pretrained_names(get_game(card.game)):
        for start in (name, *card.versions):
            label = f"Search with the policy and critic of `{start}`"
            yield [label, f"`{name}`", card.exploited(name, "search", start)]
        yield ["PPO from the target's weights", f"`{name}`", card.exploited(name, "ppo", name)]
        for opponent in (*card.versions, SCRIPTED[card.game]):
            yield [*quoted([name, opponent]), card.won(name, opponent)]


def opponents(card: Card) -> Rows:
    bot, sizes = SCRIPTED[card.game], (2, 3, 4, 6, 8)
    latest, earlier = card.versions
    yield [f"`{latest}` against", *(f"{players} players" for players in sizes)]
    for opponent in (earlier, bot, *WEAK_BOTS[card.game]):
        yield [f"`{opponent}`", *(card.won(latest, opponent, players) for players in sizes)]
    for rules in HOUSE_RULES[card.game]:
        changes = "".join(f", `{key}={value!r}`" for key, value in rules.items())
        yield [f"`{bot}`{changes}", card.won(latest, bot, **rules), *[""] * (len(sizes) - 1)]


def searching(card: Card) -> Rows:
    agents = ["pretrained-v1", "pretrained-v1+search"]
    yield ["Against", *quoted(agents)]
    for opponent in ("pretrained", SCRIPTED[card.game]):
        yield [f"`{opponent}`", *(card.won(agent, opponent) for agent in agents)]


TABLES = {table.__name__: table for table in (exploiters, robust, opponents, searching)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=", ".join(TABLES))
    parser.add_argument("--game", choices=GAMES, help="by default both")
    parser.add_argument("--folder", type=Path, default=Path("runs/model-card"))
    parser.add_argument("--workers", type=int, default=0, help="where a search plays")
    given = parser.parse_args()
    if unknown := set(given.tables) - set(TABLES):
        parser.error(f"no such table: {', '.join(unknown)}")
    for game in [given.game] if given.game else GAMES:
        for name in given.tables or TABLES:
            head, *rows = TABLES[name](Card(game, given.folder, given.workers))
            if rows:
                rewrite(f"{name} {game}", markdown(head, rows))


if __name__ == "__main__":
    main()
