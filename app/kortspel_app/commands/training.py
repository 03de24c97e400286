"""The commands `train`, `sweep` and `export`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from kortspel_app.commands import options as opt

if TYPE_CHECKING:
    from kortspel_agents.stored.runs import Trial
    from kortspel_train.run.progress import Progress, ProgressCallback


def train(
    config: opt.ConfigName,
    out: opt.Out = None,
    seed: Annotated[int | None, Option(help="A seed to use in place of the config's.")] = None,
    sets: opt.Sets = None,
    resume: Annotated[
        bool, Option("--resume", help="Carry on a run. CONFIG may then be its folder.")
    ] = False,
) -> None:
    """Train an agent with PPO."""
    import kortspel_train
    from kortspel_app.reports.layout import show_figures
    from kortspel_app.reports.runs import against_opponents, scores_table
    from kortspel_app.terminal import say, say_wrapped

    overrides = opt.assignments(sets)
    with training_bar() as show:
        run = kortspel_train.train(
            config, out, seed=seed, overrides=overrides, resume=resume, progress=show
        )
    say_wrapped(against_opponents(str(run.folder), run.results))
    say("")
    say_wrapped(f"Trained {run.steps:,} steps in {run.seconds:.0f} s. On deals it has never met:")
    show_figures(scores_table(run.results))
    say(f"\nThe agent is {run.checkpoint}")


@contextmanager
def training_bar() -> Iterator["ProgressCallback"]:
    from kortspel_app.terminal import progress_bar

    with progress_bar("Training") as update:

        def show(progress: "Progress") -> None:
            rates = (
                f"{s.win_rate:.1%} v {s.opponent[-12:]} ({s.num_players}p)"
                if s.exploitability is None
                else f"exploitability {s.exploitability:.3f}"
                for s in progress.scores
            )
            update(progress.fraction, 1, ", ".join(rates))

        yield show


def sweep(
    config: opt.ConfigName,
    seeds: Annotated[
        int | None,
        Option(help="Train every combination of the choices in [ranges] with so many seeds."),
    ] = None,
    trials: Annotated[
        int | None, Option(help="Try this many settings from the config's [ranges].")
    ] = None,
    out: Annotated[
        str | None, Option(metavar="DIR", help="The sweep's folder; by default under runs/.")
    ] = None,
    sets: opt.Sets = None,
    workers: opt.Workers = 1,
    scheduler: opt.Scheduler = None,
) -> None:
    """Train a grid of settings and seeds, or search for settings. Run it again to carry on."""
    from kortspel import KortspelError, files
    from kortspel.documents import as_typed
    from kortspel_app.reports.outputs import OutputFiles
    from kortspel_app.reports.sources import read_sources
    from kortspel_app.terminal import note, say
    from kortspel_train.folder import BEST_CONFIG
    from kortspel_train.sweep import Sweep

    if (seeds is None) == (trials is None):
        raise KortspelError("Give either --seeds N or --trials N.")

    def tell(trial: "Trial") -> None:
        outcome = f"failed: {trial.error}" if trial.error else f"won {trial.score:.1%}"
        note(f"{trial.folder}: {as_typed(trial.settings)}: {outcome}")

    folder = None if out is None else files.as_path(out)
    runs = Sweep(config, opt.assignments(sets), folder, searching=seeds is None)
    try:
        runs.run(seeds or trials or 0, workers, scheduler, tell)
    except KeyboardInterrupt:
        raise KeyboardInterrupt("The same command carries the sweep on.") from None
    failed = [trial for trial in runs.state.trials if trial.score is None]
    if len(failed) == len(runs.state.trials):
        raise KortspelError(f"Every trial failed. The last: {failed[-1].error}")
    OutputFiles().present(read_sources([runs.folder]))
    if trials and len(runs.state.trials) < trials:
        note(
            f"The search ended after {len(runs.state.trials)} trials: it found no untried settings."
        )
    if best := runs.state.best:
        say(
            f"\nBest on the selection deals: {best.folder}. Its config is "
            f"{runs.folder / BEST_CONFIG}"
        )


def export(
    game: opt.GameName,
    agent: Annotated[
        str, Argument(metavar="AGENT", help="A checkpoint, a run's folder, or pretrained.")
    ],
    onnx: Annotated[str, Option(metavar="FILE", help="Write the policy as ONNX.")],
    masks: Annotated[
        str,
        Option(help="The masks' type: int8, as the envs give them, or bool, as from_policy does."),
    ] = "int8",
    encoder: opt.OwnEncoder = None,
    network: opt.OwnNetworks = None,
) -> None:
    """Export a trained agent as an ONNX file."""
    from kortspel import files
    from kortspel_agents import load
    from kortspel_app.reports.outputs import checked_outputs
    from kortspel_app.terminal import say
    from kortspel_train.api import checkpoint_of

    path = checked_outputs({"ONNX": onnx})["ONNX"]
    checkpoint = checkpoint_of(load(agent, game, encoder=encoder, network=network))
    from kortspel_train.export import as_onnx

    files.write_atomically(path, as_onnx(checkpoint, masks))
    say(f"Wrote {path}. It takes the observations of the encoder {checkpoint.encoder.name}.")
