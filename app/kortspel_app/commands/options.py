"""Options that several commands share."""

from typing import Annotated, Any

from typer import Argument, Option

AGENT_HELP = "A built-in name, a checkpoint, a run's folder, or module:attribute."

GameName = Annotated[str, Argument(metavar="GAME", help="stop_the_bus, banka_baver or minibus.")]
ConfigName = Annotated[
    str, Argument(metavar="CONFIG", help="A TOML or YAML file, or a built-in config's name.")
]
Players = Annotated[
    int | None,
    Option(
        help="Players at the table, 2 to 16. By default a checkpoint's own number, if it has just "
        "one. Otherwise 4, or 2 for exploit and in Minibus."
    ),
]
Seed = Annotated[int, Option(help="Seeds the deals and the agents.")]
Games = Annotated[
    int, Option(help="How many games to play against each opponent, rounded up to whole deals.")
]
MatchGames = Annotated[
    int, Option(help="Play matches of so many games, through which an agent keeps its notes.")
]
Rule = Annotated[
    list[str] | None,
    Option(
        metavar="KEY=VALUE",
        help="A rule option, as in tokens=1, in place of a checkpoint's own. Repeatable.",
    ),
]
Sets = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Change a key, as in ppo.gamma=0.9. Repeatable."),
]
Out = Annotated[
    str | None,
    Option(metavar="DIR", help="A new folder for the run. By default it goes under runs/."),
]
Deterministic = Annotated[
    bool, Option("--deterministic", help="Let AGENT play its best move instead of sampling.")
]
Workers = Annotated[int, Option(help="How many local processes to use, or 0 for one per core.")]
Scheduler = Annotated[
    str | None,
    Option(metavar="ADDRESS", help="The address of a Dask scheduler, to work on a cluster."),
]
OwnEncoder = Annotated[
    str | None,
    Option(metavar="MODULE:ATTRIBUTE", help="Your encoder, for checkpoints trained with it."),
]
OwnNetworks = Annotated[
    list[str] | None,
    Option(
        metavar="MODULE:ATTRIBUTE",
        help="Your network, for checkpoints trained with it. Repeatable.",
    ),
]
JsonFile = Annotated[
    str | None, Option("--json", metavar="FILE", help="Write the results as JSON.")
]
CsvFile = Annotated[str | None, Option("--csv", metavar="FILE", help="Write the results as CSV.")]
HtmlFile = Annotated[str | None, Option("--html", metavar="FILE", help="Write a report as HTML.")]
FigureFile = Annotated[
    str | None,
    Option("--figure", metavar="FILE", help="Draw the curves, as PDF, SVG or PNG."),
]
Port = Annotated[int | None, Option(help="The port on 127.0.0.1; by default 5252, or a free one.")]
NoBrowser = Annotated[bool, Option("--no-browser", help="Print the address without opening it.")]


def assignments(texts: list[str] | None) -> dict[str, object]:
    from kortspel_train.config.reading import parse_assignment

    return dict(map(parse_assignment, texts or []))


def rules_of(game: str, texts: list[str] | None) -> dict[str, Any]:
    from kortspel.engine.game import get_game
    from kortspel_train.config.schema import whole_if_possible

    rules = {key: whole_if_possible(value) for key, value in assignments(texts).items()}
    get_game(game).check_rule_names(rules)
    return rules
