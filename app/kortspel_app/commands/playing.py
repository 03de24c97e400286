"""play and replay."""

from typing import Annotated

from typer import Argument, Option

from kortspel_app.commands import options as opt


def play(
    game: Annotated[
        str | None,
        Argument(metavar="[GAME]", help="stop_the_bus or banka_baver; by default the page asks."),
    ] = None,
    against: Annotated[
        list[str] | None,
        Option(
            metavar="AGENT",
            help="An opponent, by default our strongest. Several take turns to fill the seats.",
        ),
    ] = None,
    players: Annotated[
        int | None,
        Option(
            help="Players at the table. By default you and the opponents named, or the "
            "checkpoint's own number, or 4."
        ),
    ] = None,
    seed: Annotated[int | None, Option(help="Seeds the deals and the agents.")] = None,
    rule: opt.Rule = None,
    encoder: opt.OwnEncoder = None,
    network: opt.OwnNetworks = None,
    port: opt.Port = None,
    no_browser: opt.NoBrowser = False,
) -> None:
    """Sit down against agents in the browser."""
    from kortspel import KortspelError
    from kortspel.engine.game import get_game
    from kortspel.facade import core_of
    from kortspel_agents import load
    from kortspel_agents.arena.defaults import setup_for
    from kortspel_agents.loading import pretrained_names
    from kortspel_app.table.games import GUIDES
    from kortspel_app.table.opponents import UsersCode
    from kortspel_app.table.room import USUAL_PLAYERS, Room
    from kortspel_app.table.server import listen, live_routes, serve

    if game is None and (against or rule or encoder or network):
        raise KortspelError(
            "--against, --rule, --encoder and --network are for one game. Name it: "
            "kortspel play GAME ..."
        )
    if game is not None and (found := get_game(game)).name not in GUIDES:
        raise KortspelError(f"{found.title} cannot be played in the browser.")
    names = against or (pretrained_names(found)[-1:] if game else [])
    if players is None and len(names) > 1:
        players = len(names) + 1
    room = Room(USUAL_PLAYERS if players is None else players, seed)
    with listen(port) as listener:
        if game is not None:
            agents = [core_of(load(name, game, encoder=encoder, network=network)) for name in names]
            setup = setup_for(found, agents, players, opt.rules_of(game, rule))
            room.seat_own(setup, names, UsersCode(encoder, network))
        serve(live_routes(room), listener, not no_browser)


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
    from kortspel import Record
    from kortspel_app.reports.outputs import checked_outputs
    from kortspel_app.table.gif import write_gif
    from kortspel_app.table.replay import Replay
    from kortspel_app.table.server import listen, replay_routes, serve
    from kortspel_app.terminal import say

    path = checked_outputs({"GIF": gif}).get("GIF")
    game = Replay(Record.load(record), seat)
    if path:
        write_gif(game, path, first, last)
        say(f"Wrote {path}")
    else:
        with listen(port) as listener:
            serve(replay_routes(game), listener, not no_browser)
