"""score."""

from typing import Annotated

from typer import Argument, Option

from kortspel_app.commands import options as opt


def score(
    game: opt.GameName,
    agents: Annotated[
        list[str],
        Argument(
            metavar="AGENT...",
            help=f"{opt.AGENT_HELP} Several, or a sweep's folder, are the seeds of one method.",
        ),
    ],
    suite: Annotated[str, Option(metavar="NAME", help="The suite of scenarios.")] = "suite-v1",
    fraction: Annotated[
        float, Option(help="Play only this share of the deals, for a quick estimate.")
    ] = 1.0,
    deterministic: opt.Deterministic = False,
    encoder: opt.OwnEncoder = None,
    network: opt.OwnNetworks = None,
    workers: opt.Workers = 1,
    scheduler: opt.Scheduler = None,
    json: opt.JsonFile = None,
    csv: opt.CsvFile = None,
    html: opt.HtmlFile = None,
) -> None:
    """Play a fixed suite of opponents, for one number to publish."""
    import kortspel_agents
    from kortspel.engine.game import get_game
    from kortspel_agents.arena.seeds import with_trials
    from kortspel_app.reports.destinations import files_behind
    from kortspel_app.reports.outputs import Outputs
    from kortspel_app.terminal import progress_bar

    reads = files_behind(get_game(game), [*agents, encoder, network])
    outputs = Outputs.checked(json, csv, html, reads=reads)
    seeds = [
        kortspel_agents.load(
            name, game, deterministic=deterministic, encoder=encoder, network=network
        )
        for name in with_trials(agents, get_game(game))
    ]
    with outputs.keeping_partial_results(), progress_bar("Playing") as progress:
        found = kortspel_agents.score(
            game,
            seeds,
            suite,
            fraction=fraction,
            workers=workers,
            scheduler=scheduler,
            progress=progress,
        )
    outputs.present(found)
