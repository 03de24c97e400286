"""The commands that measure agents, and `report`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option

from kortspel_app.commands import options as opt
from kortspel_app.commands.training import training_bar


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
    match_games: opt.MatchGames = 1,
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
    from kortspel_agents.arena.benchmark import LOSS_FILES
    from kortspel_app.reports.outputs import OutputFiles
    from kortspel_app.terminal import progress_bar

    against, table = against or [], table or []
    rules = opt.rules_of(game, rule)
    losses = [files.as_path(save_losses) / LOSS_FILES] if save_losses else []
    outputs = OutputFiles.checked(
        "results", json, csv, html, also_writes=losses, command=context.obj
    )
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
            match_games=match_games,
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
    from kortspel_agents.arena.tournament import with_snapshots
    from kortspel_app.reports.outputs import OutputFiles
    from kortspel_app.terminal import progress_bar

    rules = opt.rules_of(game, rule)
    named = with_snapshots(agents)
    outputs = OutputFiles.checked("results", json, csv, html, command=context.obj)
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
            help="Any JSON file that Kortspel wrote, several scores or curves, or the folders of "
            "runs and sweeps.",
        ),
    ],
    baselines: Annotated[
        bool, Option("--baselines", help="Set the scores or curves beside the published ones.")
    ] = False,
    json: opt.JsonFile = None,
    csv: opt.CsvFile = None,
    html: opt.HtmlFile = None,
    figure: opt.FigureFile = None,
) -> None:
    """Show stored results or runs again, or compare scores."""
    from kortspel import KortspelError, Record, files
    from kortspel_agents.arena.score.curves import ScoreCurve
    from kortspel_agents.stored.runs import RunGroups
    from kortspel_app.reports.outputs import OutputFiles
    from kortspel_app.reports.sources import read_sources

    sources = [files.as_path(path) for path in paths]
    found = read_sources(sources, baselines)
    # A slip such as `--json first.json second.json` must not put a copy of one over the other.
    is_copy = len(sources) == 1 and not baselines and not isinstance(found, RunGroups)
    is_copy |= isinstance(found, ScoreCurve) or bool(getattr(found, "settings", None))
    if is_copy and json and files.as_path(json).is_file():
        raise KortspelError(f"--json would only put a copy of {paths[0]} in the place of {json}.")
    kind = "record" if isinstance(found, Record) else found.KIND
    OutputFiles.checked(kind, json, csv, html, figure, reads=sources).present(found)


def score(
    context: Context,
    game: opt.GameName,
    agents: Annotated[
        list[str],
        Argument(
            metavar="AGENT...",
            help=f"{opt.AGENT_HELP} Several, or a sweep's folder, are the seeds of one method. A "
            f"grid's methods are compared.",
        ),
    ],
    suite: Annotated[str, Option(metavar="NAME", help="The suite of scenarios.")] = "suite-v1",
    fraction: Annotated[
        float, Option(help="Play only this share of the deals, for a quick estimate.")
    ] = 1.0,
    match_games: opt.MatchGames = 1,
    seed: Annotated[
        int | None, Option(help="Repeats the deals of your own code, which are new at each call.")
    ] = None,
    curve: Annotated[
        bool,
        Option(
            "--curve",
            help="Score every snapshot of a run, a sweep or a folder of checkpoints. In Minibus, "
            "measure their exploitability. Without --figure, the curve is drawn in score_curve.png "
            "in that folder.",
        ),
    ] = False,
    deterministic: opt.Deterministic = False,
    encoder: opt.OwnEncoder = None,
    network: opt.OwnNetworks = None,
    workers: opt.Workers = 1,
    scheduler: opt.Scheduler = None,
    json: opt.JsonFile = None,
    csv: opt.CsvFile = None,
    html: opt.HtmlFile = None,
    figure: opt.FigureFile = None,
) -> None:
    """Play a fixed suite of opponents, for one number to publish."""
    import kortspel_agents
    from kortspel import KortspelError
    from kortspel.engine.game import get_game
    from kortspel.errors import whole_number
    from kortspel.facade import core_of
    from kortspel_agents.arena.score import curves
    from kortspel_agents.arena.score.comparison import MAX_SCORES, score_methods
    from kortspel_agents.arena.score.scoring import play_suite
    from kortspel_agents.arena.score.seeds import Method, methods_in, with_trials
    from kortspel_agents.arena.score.suite import Suite
    from kortspel_agents.description import agents_of
    from kortspel_app.reports.outputs import OutputFiles
    from kortspel_app.reports.sources import Findings
    from kortspel_app.terminal import progress_bar

    if figure is not None and not curve:
        raise KortspelError("--figure draws a curve, so add --curve.")
    played, found_in_one = get_game(game), methods_in(agents[0], get_game(game))
    is_grid = len(agents) == 1 and len(found_in_one) > 1
    methods = found_in_one if is_grid else [Method("", [*map(str, with_trials(agents, played))])]
    if curve and not is_grid:  # a run that is named twice counts once
        methods = [Method("", [*{Path(run).resolve(): run for run in methods[0].runs}.values()])]
    whole_number("The number of methods", len(methods), 1, MAX_SCORES)
    paths = {run: curves.snapshots_in(run) for each in methods for run in each.runs if curve}
    if curve and figure is None:
        figure = str(Path(agents[0]) / "score_curve.png")
    kind = "score-curve" if curve else "comparison" if is_grid else "score"
    outputs = OutputFiles.checked(kind, json, csv, html, figure, command=context.obj)
    own: dict[str, Any] = {"deterministic": deterministic, "encoder": encoder, "network": network}
    load: Callable[[object], Any] = partial(kortspel_agents.load, game=game, **own)
    runs = {run: curves.in_order([core_of(load(each)) for each in paths[run]]) for run in paths}
    seeds = {each.name: list(map(load, each.runs)) for each in methods if not curve}
    found: Findings
    with outputs.keeping_partial_results(), progress_bar("Playing") as progress:
        how: dict[str, Any] = {"workers": workers, "scheduler": scheduler, "progress": progress}
        how |= {"fraction": fraction, "seed": seed}
        score_one: Callable[[object], Any] = partial(
            kortspel_agents.score, game, suite=suite, match_games=match_games, **how
        )
        if curve and agents_of(played).best_response:
            if (suite, match_games) != ("suite-v1", 1):
                raise KortspelError("A curve of exploitability takes no --suite or --match-games.")
            how["seed"] = seed or 0
            found = curves.exploitability_curve(played, methods, runs, **how)
        elif curve:
            play = partial(play_suite, Suite(suite, played, match_games), **how)
            found = curves.score_curve(methods, runs, play)
        elif is_grid:
            found = score_methods(methods, lambda method: score_one(seeds[method.name]))
        else:
            found = score_one(seeds[""])
    outputs.present(found)


_GAMES = {"search": 1000, "ppo": 20_000}


def exploit(
    context: Context,
    game: opt.GameName,
    agent: Annotated[str, Argument(metavar="AGENT", help=opt.AGENT_HELP)],
    method: Annotated[
        str | None,
        Option(
            help="exact works out a true best response, and is the default in Minibus. search asks "
            "AGENT how it would play, and is the default elsewhere. ppo trains an exploiter. An "
            "option of another method chooses that method."
        ),
    ] = None,
    start: Annotated[
        str | None,
        Option(
            metavar="CHECKPOINT",
            help="The exploiter starts from its policy and critic. By default ppo starts afresh, "
            "and search from the stronger of AGENT and our best pretrained agent.",
        ),
    ] = None,
    minutes: Annotated[
        float | None,
        Option(help="For ppo: how long to train. By default 10, unless --steps is given."),
    ] = None,
    steps: Annotated[
        int | None,
        Option(help="For ppo: how many steps to train. Such a run can be repeated exactly."),
    ] = None,
    budget: Annotated[
        int | None, Option(help="For search: the most deals on which an action is tried.")
    ] = None,
    workers: Annotated[
        int | None, Option(help="For search and exact: local processes; by default one per core.")
    ] = None,
    games: Annotated[
        int | None,
        Option(
            help=f"Games to measure: {_GAMES['search']} for search and {_GAMES['ppo']} for ppo, "
            "unless given. For exact, if given: estimate from so many draws."
        ),
    ] = None,
    players: opt.Players = None,
    seed: opt.Seed = 0,
    rule: opt.Rule = None,
    sets: opt.Sets = None,
    deterministic: opt.Deterministic = False,
    encoder: opt.OwnEncoder = None,
    network: opt.OwnNetworks = None,
    out: opt.Out = None,
    json: opt.JsonFile = None,
) -> None:
    """Find out how far an agent can be beaten."""
    import kortspel_agents
    from kortspel import files
    from kortspel.engine.game import get_game
    from kortspel.errors import whole_number
    from kortspel.facade import core_of
    from kortspel_agents import exploitability, load
    from kortspel_agents.arena.defaults import setup_for
    from kortspel_agents.arena.results import MAX_GAMES
    from kortspel_agents.description import agents_of
    from kortspel_app.reports.outputs import OutputFiles
    from kortspel_app.reports.sources import Findings
    from kortspel_app.terminal import progress_bar
    from kortspel_train import exploit as training
    from kortspel_train.folder import RunFolder, next_default_folder

    own_flags: dict[str, dict[str, object]] = {
        "exact": {"--workers": workers},
        "search": {"--budget": budget, "--workers": workers, "--start": start},
        "ppo": {"--minutes": minutes, "--steps": steps, "--set": sets or None, "--out": out},
    }
    own_flags["ppo"]["--start"] = start
    method = _method_for(method, own_flags, bool(agents_of(get_game(game)).best_response))
    samples = None if games is None else whole_number("games", games, 1, MAX_GAMES)
    games = samples or _GAMES.get(method, 0)
    target = core_of(
        load(agent, game, deterministic=deterministic, encoder=encoder, network=network)
    )
    setup = setup_for(target.game, [target], players, opt.rules_of(game, rule), usual_players=2)
    first = None if start is None else core_of(load(start, game, encoder=encoder, network=network))
    overrides = opt.assignments(sets)

    how: dict[str, Any] = {"seed": seed, "workers": workers or 0, **setup.rules}
    found: Findings
    if method == "exact":
        outputs = OutputFiles.checked("exploitability", json, command=context.obj)
        with progress_bar("Responding") as progress:
            found = exploitability(game, target, samples=samples, progress=progress, **how)
    elif method == "search":
        outputs = OutputFiles.checked("results", json, command=context.obj)
        with outputs.keeping_partial_results(), progress_bar("Playing") as progress:
            found = kortspel_agents.exploit(
                game,
                target,
                setup.num_players,
                games=games,
                start=first,
                budget=budget,
                **how,
                progress=progress,
            )
    else:
        minutes = 10 if minutes is None and steps is None else minutes
        # By name where it can be, so that the run's config can be resumed.
        named = target if encoder or network or deterministic else agent
        config = training.exploiter_config(setup, named, minutes, steps, first)
        path = files.as_path(out) if out else None
        folder = path or next_default_folder(training.exploiter_name(setup.game))
        outputs = OutputFiles.checked(
            "results", json, also_writes=RunFolder(folder).parts, command=context.obj
        )
        with training_bar() as show:
            run = training.train_exploiter(config, target, overrides | {"seed": seed}, path, show)
        with outputs.keeping_partial_results():
            found = training.measure_exploiter(run, setup, target, games, seed, start)
    outputs.present(found)


def _method_for(wanted: str | None, own_flags: dict[str, dict[str, object]], is_small: bool) -> str:
    """The method named, or else the first that the game allows and that has the flags given."""
    from kortspel.errors import KortspelError, one_of

    given = {flag for flags in own_flags.values() for flag in flags if flags[flag] is not None}
    fitting = [each for each in own_flags if given <= own_flags[each].keys()]
    usual = next((each for each in fitting if is_small or each != "exact"), "ppo")
    method = usual if wanted is None else one_of("method", wanted, own_flags)
    for flag in sorted(given - own_flags[method].keys()):
        owner = next(each for each in reversed(own_flags) if flag in own_flags[each])
        raise KortspelError(
            f"{flag} is for --method {owner}. --method {method} takes "
            f"{', '.join(own_flags[method])}."
        )
    return method
