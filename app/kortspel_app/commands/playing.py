"""play and replay."""

from typing import Annotated

from typer import Argument, Option

from kortspel_app.commands import options as opt


def play(
    game: opt.GameName,
    against: Annotated[
        list[str] | None,
        Option(metavar="AGENT", help="Fills the other seats in turn; by default pretrained."),
    ] = None,
    players: Annotated[
        int | None, Option(help="Players at the table; by default 4, or you and those named.")
    ] = None,
    seed: Annotated[int | None, Option(help="Seeds the deals and the agents.")] = None,
    rule: opt.Rule = None,
    encoder: opt.OwnEncoder = None,
    port: opt.Port = None,
    no_browser: opt.NoBrowser = False,
) -> None:
    """Sit down against agents in the browser."""
    from kortspel_app.table.live import LiveTable
    from kortspel_app.table.server import listen, live_routes, serve

    names = against or ["pretrained"]
    if players is None:
        players = len(names) + 1 if len(names) > 1 else 4
    setup = opt.setup_of(game, players, rule)
    with listen(port) as listener:
        serve(live_routes(LiveTable(setup, names, seed, encoder)), listener, not no_browser)


def replay(
    record: Annotated[str, Argument(metavar="FILE", help="A game's record.")],
    seat: Annotated[
        int | None, Option(help="Show only what this seat knew; by default all cards are open.")
    ] = None,
    gif: Annotated[str | None, Option(metavar="FILE", help="Write a GIF instead.")] = None,
    first: Annotated[int, Option(help="The GIF's first frame.")] = 1,
    last: Annotated[int | None, Option(help="The GIF's last frame.")] = None,
    port: opt.Port = None,
    no_browser: opt.NoBrowser = False,
) -> None:
    """Step through a recorded game in the browser."""
    from kortspel import Record, files
    from kortspel_app.reports.destinations import checked_outputs
    from kortspel_app.table.replay import Replay
    from kortspel_app.table.server import listen, replay_routes, serve
    from kortspel_app.terminal import say

    path = checked_outputs({"--gif": gif}, reads=[files.as_path(record)]).get("--gif")
    game = Replay(Record.load(record), seat)
    if path:
        game.write_gif(path, first, last)
        say(f"Wrote {path}")
    else:
        with listen(port) as listener:
            serve(replay_routes(game), listener, not no_browser)
