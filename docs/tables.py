"""Rewrites the manual's tables that describe the code: `make docs`. A test keeps them current."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import fields
from itertools import dropwhile, starmap
from pathlib import Path

import typer

from kortspel import documents
from kortspel.banka_baver.encoders.features import FORECAST
from kortspel.banka_baver.encoders.plain import PLACE
from kortspel.engine import layout, tables
from kortspel.engine.game import Game, get_game
from kortspel.engine.layout import Layout
from kortspel.engine.view import property_names
from kortspel.interfaces import recording
from kortspel.minibus import features as minibus_features
from kortspel.registry import GAMES
from kortspel.stop_the_bus.encoders import features_v1, features_v2
from kortspel.stop_the_bus.encoders.candidates import CANDIDATE
from kortspel.stop_the_bus.encoders.plain import MOVE
from kortspel_agents.arena import exploit, pairing, results, tournament
from kortspel_agents.arena.score import comparison, seeds
from kortspel_agents.arena.score.comparison import published_baselines
from kortspel_agents.arena.score.report import MeanScore, ScoreReport
from kortspel_agents.loading import pretrained_names
from kortspel_agents.policies.scripted import scripted_names
from kortspel_agents.stored import architectures, checkpoint
from kortspel_app.main import app
from kortspel_train import ranges
from kortspel_train.config import reading, resolving, schema
from kortspel_train.config.schema import as_stored, dotted_keys, flattened

ROOT = Path(__file__).parent.parent
PAGES = [
    ROOT / "README.md",
    *sorted(set(ROOT.glob("docs/**/*.md")) - set(ROOT.glob("docs/files/**/*"))),
]
BLOCK = re.compile(r"(<!-- table: ([\w -]+) -->\n).*?(<!-- end -->)", re.DOTALL)


def table(heads: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [heads, ["---"] * len(heads), *rows]
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)


def layout_table(layout: Layout, after: Layout | None = None) -> str:
    parts = dropwhile(lambda part: after and part in after.parts, layout.parts)
    rows = ((f"`{p.name}`", layout.slices[p.name].start, p.size, p.meaning) for p in parts)
    return table(["Part", "Start", "Size", "Meaning"], rows)


def compact_table(layout: Layout) -> str:
    starts = {name: part.start for name, part in layout.slices.items()}
    rows = ((f"`{p.name}`", starts[p.name], p.size, p.high, p.meaning) for p in layout.parts)
    return table(["Part", "Start", "Size", "Highest", "Meaning"], rows)


def with_reach(mean: MeanScore | ScoreReport) -> str:
    return f"{mean.score:.3f} ± {(mean.ci95[1] - mean.ci95[0]) / 2:.3f}".replace("-", "−")


def baselines_table(game: str) -> str:
    def row(name: str, report: ScoreReport) -> list[object]:
        label = f"[{name}](../../configs/{name}.toml)" if name.startswith(game) else f"`{name}`"
        label += f", {report.fraction:.0%} of the deals" * (report.fraction < 1)
        facts = next(iter(report.agents.values()))
        steps = facts.get("total_steps") or facts.get("steps")
        worst = f"{report.worst:.2f}".replace("-", "−") + f" `{report.worst_scenario}`"
        whole, *halves = map(with_reach, (report, report.training, report.held_out))
        millions = f"{steps / 1e6:.0f}M" if steps else ""
        return [label, whole, *halves, worst, report.track or "", millions, len(report.seeds)]

    heads = ["Agent", "Score", "Training", "Held out", "Worst", "Track", "Steps", "Seeds"]
    return table(heads, starmap(row, published_baselines(game).items()))


def matches_table() -> str:
    rows = (
        [get_game(game).title, f"`{name}`", f"{report.fraction:.0%}", with_reach(report)]
        for game in ("stop_the_bus", "banka_baver")
        for name, report in published_baselines(game, 10).items()
    )
    return table(["Game", "Agent", "Share of the deals", "Score"], rows)


def headlines_table() -> str:
    def scores(game: Game) -> list[str]:
        names = scripted_names(game)[-1], game.name, pretrained_names(game)[-1]
        return [f"{published_baselines(game.name)[name].score:z.2f}" for name in names]

    games = [get_game(name) for name in ("stop_the_bus", "banka_baver")]
    labels = "The best bot", "The default config", "The strongest pretrained agent"
    rows = zip(labels, *map(scores, games), strict=True)
    return table(["Score", *(game.title for game in games)], rows).replace("| -0", "| −0")


def game_table(name: str, what: str, after: str = "") -> str:
    """An encoder's table leaves out the first parts, if it shares them with the one `after`."""
    game = get_game(name)
    if what == "options":
        rows = (
            (f"`{f.name}`", f"`{f.default!r}`", f.metadata["meaning"]) for f in fields(game.rules)
        )
        return table(["Option", "Default", "Meaning"], rows)
    if what == "view":
        rows = (
            (f"`{fact}`", getattr(game.view, fact).__doc__) for fact in property_names(game.view)
        )
        return table(["Field", "Meaning"], rows)
    if what == "baselines":
        return baselines_table(name)
    if what == "compact":
        return compact_table(game.encoders[what].layout)
    if what == "actions":
        return table(["Action", "Meaning"], enumerate(game.actions))
    if what == "state":
        return layout_table(game.whole_state.layout, after=game.encoders["cards"].layout)
    if what == "kinds":
        rows = ((n, f'`"{kind.name}"`', kind.meaning) for n, kind in enumerate(game.event_kinds))
        return table(["Number", "Kind", "Meaning"], rows)
    return layout_table(game.encoders[what].layout, game.encoders[after].layout if after else None)


def config_table() -> str:
    defaults = [flattened(as_stored(resolving.load_config(game).config)) for game in GAMES]
    meanings = {key: field.description for key, field in dotted_keys().items()}
    meanings["env.num_players"] = "the table sizes, of which each game draws one"
    meanings["env.reward"] = '`"shaped"` or `"win"`'
    place = {key: number for number, key in enumerate(meanings)}
    rows = (
        (
            f"`{key}`",
            *(f"`{json.dumps(d[key])}`" if key in d else "" for d in defaults),
            meanings[key],
        )
        for key in sorted(meanings, key=lambda key: place.get(key.partition(".")[0], place[key]))
    )
    return table(["Key", *(get_game(game).title for game in GAMES), "Meaning"], rows)


def commands_table() -> str:
    rows = []
    for name, command in typer.main.get_command(app).commands.items():
        arguments = [p.metavar for p in command.params if p.param_type_name == "argument"]
        flags = [f"`{p.opts[0]}`" for p in command.params if p.param_type_name == "option"]
        rows.append((f"`{' '.join([name, *arguments])}`", command.help, " ".join(flags)))
    return table(["Command", "What it does", "Options"], rows)


def limits_table() -> str:
    def mib(size: int) -> str:
        return f"{size / 2**20:,g} MiB"

    return table(
        ["What", "Limit"],
        [
            ("A config", f"{mib(reading.MAX_BYTES)}, nested {schema.MAX_NESTING} deep"),
            ("Values that YAML aliases stand for", f"{reading.MAX_VALUES:,}"),
            ("A checkpoint", mib(checkpoint.MAX_BYTES)),
            ("A record", f"{mib(recording.MAX_BYTES)}, {recording.MAX_STEPS:,} steps"),
            ("A results file", mib(documents.MAX_BYTES)),
            ("Tables at once", f"{tables.MAX_TABLES:,}"),
            ("The observations of a step or a batch of views", mib(layout.MAX_OBSERVATION_BYTES)),
            ("A rollout in memory", mib(resolving.MAX_ROLLOUT_BYTES)),
            ("A minibatch's activations", mib(resolving.MAX_MINIBATCH_BYTES)),
            ("Hidden layers", f"{architectures.MAX_LAYERS}, each {architectures.MAX_WIDTH:,} wide"),
            ("A network's parameters", f"{architectures.MAX_PARAMETERS:,}"),
            ("Games per result", f"{results.MAX_GAMES:,}"),
            ("Games in a match", f"{pairing.MAX_MATCH_GAMES:,}"),
            ("Draws for an exploitability", f"{exploit.MAX_SAMPLES:,}"),
            ("Trials in a grid", f"{ranges.MAX_GRID_TRIALS:,}"),
            ("Methods or scores side by side", comparison.MAX_SCORES),
            ("Agents in a tournament", tournament.MAX_AGENTS),
            ("Agents in a score", f"{seeds.MAX_SEEDS:,}"),
        ],
    )


OTHERS = {
    "candidate": lambda: layout_table(CANDIDATE),
    "candidate-v1": lambda: layout_table(features_v1.CANDIDATE, after=CANDIDATE),
    "minibus-candidate": lambda: layout_table(minibus_features.CANDIDATE),
    "relations": lambda: layout_table(features_v2.CARD),
    "headlines": headlines_table,
    "matches": matches_table,
    "forecast": lambda: layout_table(FORECAST),
    "move": lambda: layout_table(MOVE),
    "place": lambda: layout_table(PLACE),
    "config": config_table,
    "commands": commands_table,
    "limits": limits_table,
}


def refreshed(text: str) -> str:
    def fill(block: re.Match[str]) -> str:
        name = block[2]
        return (
            block[1] + (OTHERS[name]() if name in OTHERS else game_table(*name.split())) + block[3]
        )

    return BLOCK.sub(fill, text)


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(refreshed(page.read_text("utf-8")), "utf-8", newline="\n")
