"""benchmark, tournament and report."""

from typing import Annotated

from typer import Argument, Context, Option

from kortspel_app.commands import options as opt


def benchmark(
    context: Context,
    game: opt.GameName,
    agent: Annotated[str, Argument(metavar="AGENT", help=opt.AGENT_HELP)],
    against: Annotated[
        list[str] | None,
        Option(metavar="AGENT", help="An opponent. Repeat it for more. By default, each bot."),
    ] = None,
    table: Annotated[
        list[str] | None,
        Option(
            metavar="AGENT",
            help="An opponent for the next seat. Repeat it to fill a mixed table.",
        ),
    ] = None,
    games: opt.Games = 2000,
    players: opt.Players = None,
    seed: opt.Seed = 0,
    rule: opt.Rule = None,
    deterministic: opt.Deterministic = False,
    encoder: opt.OwnEncoder = None,
    network: opt.OwnNetworks = None,
    fresh_deals: Annotated[
        bool, Option("--fresh-deals", help="Play no deal twice, even between our own agents.")
    ] = False,
    save_losses: Annotated[
        str | None, Option(metavar="DIR", help="Save the first 20 games lost to each opponent.")
    ] = None,
    workers: opt.Workers = 1,
    scheduler: opt.Scheduler = None,
    json: opt.JsonFile = None,
    csv: opt.CsvFile = None,
    html: opt.HtmlFile = None,
) -> None:
    """Play an agent against copies of each opponent in turn, or against a line-up."""
    import kortspel_agents
    from kortspel import files
    from kortspel_agents.arena.benchmarks import LOSS_FILES
    from kortspel_app.reports.outputs import Outputs
    from kortspel_app.terminal import progress_bar

    against, table = against or [], table or []
    rules = opt.rules_of(game, rule)
    losses = [files.as_path(save_losses) / LOSS_FILES] if save_losses else []
    outputs = Outputs.checked("results", json, csv, html, also_writes=losses, command=context.obj)
    subject = kortspel_agents.load(
        agent, game, deterministic=deterministic, encoder=encoder, network=network
    )
    loaded = {
        name: kortspel_agents.load(name, game, encoder=encoder, network=network)
        for name in dict.fromkeys(against + table)
    }
    opponents: list[object] = [loaded[name] for name in against]
    if table:
        opponents.append([loaded[name] for name in table])
    with outputs.keeping_partial_results(), progress_bar("Playing") as progress:
        found = kortspel_agents.benchmark(
            game,
            subject,
            opponents or None,
            players,
            games=games,
            seed=seed,
            workers=workers,
            scheduler=scheduler,
            fresh_deals=fresh_deals,
            save_losses=save_losses,
            progress=progress,
            **rules,
        )
    outputs.present(found)


def tournament(
    context: Context,
    game: opt.GameName,
    agents: Annotated[
        list[str],
        Argument(metavar="AGENT...", help=f"{opt.AGENT_HELP} RUN/snapshots enters them all."),
    ],
    games: opt.Games = 2000,
    players: opt.Players = None,
    seed: opt.Seed = 0,
    rule: opt.Rule = None,
    encoder: opt.OwnEncoder = None,
    network: opt.OwnNetworks = None,
    workers: opt.Workers = 1,
    scheduler: opt.Scheduler = None,
    json: opt.JsonFile = None,
    csv: opt.CsvFile = None,
    html: opt.HtmlFile = None,
) -> None:
    """Play every agent against every other, and rate them."""
    import kortspel_agents
    from kortspel_agents.arena.tournaments import with_snapshots
    from kortspel_app.reports.outputs import Outputs
    from kortspel_app.terminal import progress_bar

    rules = opt.rules_of(game, rule)
    named = with_snapshots(agents)
    outputs = Outputs.checked("results", json, csv, html, command=context.obj)
    entrants = [
        kortspel_agents.load(name, game, encoder=encoder, network=network) for name in named
    ]
    with outputs.keeping_partial_results(), progress_bar("Playing") as progress:
        found = kortspel_agents.tournament(
            game,
            entrants,
            players,
            games=games,
            seed=seed,
            workers=workers,
            scheduler=scheduler,
            progress=progress,
            **rules,
        )
    outputs.present(found)


def report(
    paths: Annotated[
        list[str],
        Argument(
            metavar="PATH...",
            help="Any JSON file that Kortspel wrote, several scores to compare, or the folders of "
            "runs and sweeps.",
        ),
    ],
    baselines: Annotated[
        bool, Option("--baselines", help="Set the scores beside the published baselines.")
    ] = False,
    json: opt.JsonFile = None,
    csv: opt.CsvFile = None,
    html: opt.HtmlFile = None,
    figure: opt.FigureFile = None,
) -> None:
    """Show stored results or runs again, or compare scores."""
    from kortspel import KortspelError, Record, files
    from kortspel_agents.run_files.groups import RunGroups
    from kortspel_app.reports.outputs import Outputs
    from kortspel_app.reports.sources import read_sources

    sources = [files.as_path(path) for path in paths]
    found = read_sources(sources, baselines)
    # A slip such as `--json first.json second.json` must not put a copy of one over the other.
    is_copy = len(sources) == 1 and not baselines and not isinstance(found, RunGroups)
    if is_copy and json and files.as_path(json).is_file():
        raise KortspelError(f"--json would only put a copy of {paths[0]} in the place of {json}.")
    kind = "record" if isinstance(found, Record) else found.KIND
    Outputs.checked(kind, json, csv, html, figure, reads=sources).present(found)
