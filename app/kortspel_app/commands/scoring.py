"""score."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option

from kortspel_app.commands import options as opt


def score(
    context: Context,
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
    seed: Annotated[
        int | None, Option(help="Repeats the deals of your own code, which are new at each call.")
    ] = None,
    curve: Annotated[
        bool,
        Option(
            "--curve",
            help="Score every snapshot of a run or a sweep. Without --figure, the curve is drawn "
            "in score_curve.png in its folder.",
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
    from kortspel_agents.arena.score_curves import score_curve, snapshots_in
    from kortspel_agents.arena.scores import play_suite
    from kortspel_agents.arena.seeds import with_trials
    from kortspel_agents.arena.suites import Suite
    from kortspel_app.reports.outputs import Outputs
    from kortspel_app.terminal import progress_bar

    if figure is not None and not curve:
        raise KortspelError("--figure draws a curve, so add --curve.")
    runs = snapshots_in(agents, get_game(game)) if curve else {}
    if curve and figure is None:
        figure = str(Path(agents[0]) / "score_curve.png")
    outputs = Outputs.checked(
        "score-curve" if curve else "score", json, csv, html, figure, command=context.obj
    )
    load = partial(
        kortspel_agents.load,
        game=game,
        deterministic=deterministic,
        encoder=encoder,
        network=network,
    )
    snapshots = {run: list(map(load, paths)) for run, paths in runs.items()}
    seeds = [] if curve else list(map(load, with_trials(agents, get_game(game))))
    with outputs.keeping_partial_results(), progress_bar("Playing") as progress:
        how: dict[str, Any] = {"fraction": fraction, "seed": seed, "progress": progress}
        how |= {"workers": workers, "scheduler": scheduler}
        play = partial(play_suite, Suite(suite, get_game(game)), **how)
        found = (
            score_curve(snapshots, play)
            if curve
            else kortspel_agents.score(game, seeds, suite, **how)
        )
    outputs.present(found)
