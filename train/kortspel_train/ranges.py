"""The settings that a sweep takes from a config's ranges: all of a grid, or a search's next."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import product

from kortspel.errors import KortspelError
from kortspel_train.config.schema import Range

MAX_GRID_TRIALS = 1000
_SUGGESTIONS = 300

# A trial's place in each range: a number, or an index into its choices.
Point = dict[str, int | float]


def extremes(key: str, allowed: Range, rule_options: Collection[str]) -> Sequence[object]:
    """The values which, if each makes a valid config, show the range to be sound."""
    section, _, name = key.partition(".")
    changes_the_game = section == "env" and (not name or name in rule_options)
    if changes_the_game or section in ("game", "evaluation", "ranges", "format_version"):
        raise KortspelError("cannot be varied: all trials must be scored alike.")
    if allowed.choices is not None and allowed.low is None and allowed.high is None:
        return allowed.choices
    if allowed.low is None or allowed.high is None or allowed.choices is not None:
        raise KortspelError("give either low and high, or choices.")
    if allowed.low > allowed.high or (allowed.log and allowed.low <= 0):
        raise KortspelError("low must be at most high, and above 0 for a log range.")
    return [allowed.low, allowed.high]


def values_at(point: Point, ranges: Mapping[str, Range]) -> dict[str, object]:
    return {
        key: choices[int(place)] if (choices := ranges[key].choices) else place
        for key, place in point.items()
    }


def suggestions(
    ranges: Mapping[str, Range], whole: set[str], scored: Sequence[tuple[Point, float]], seed: int
) -> Iterator[Point]:
    """Optuna's next point, and then random ones for when that has been tried.

    The study is built anew from the scores, so that the sweep's own file is all its state.
    """
    try:
        import optuna
    except ImportError:
        raise KortspelError('A search needs Optuna: install the "sweep" extra.') from None
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    kinds = optuna.distributions

    def distribution(key: str, allowed: Range) -> optuna.distributions.BaseDistribution:
        if allowed.choices:
            return kinds.CategoricalDistribution(range(len(allowed.choices)))
        assert allowed.low is not None and allowed.high is not None
        if key in whole:
            return kinds.IntDistribution(int(allowed.low), int(allowed.high), log=allowed.log)
        return kinds.FloatDistribution(allowed.low, allowed.high, log=allowed.log)

    space = {key: distribution(key, allowed) for key, allowed in ranges.items()}
    sampler = optuna.samplers.TPESampler(seed=seed % 2**32)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    for point, score in scored:
        study.add_trial(optuna.trial.create_trial(params=point, distributions=space, value=score))
    yield dict(study.ask(space).params)
    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(seed % 2**32))
    for _ in range(_SUGGESTIONS):
        yield dict(study.ask(space).params)


def grid(ranges: Mapping[str, Range], seeds: int) -> list[Point]:
    for key, allowed in ranges.items():
        if key == "seed":
            raise KortspelError(
                "ranges.seed: --seeds counts up from the config's seed. Leave it out."
            )
        if not allowed.choices:
            raise KortspelError(
                f"ranges.{key}: --seeds trains every combination, so it needs choices = [...]. To "
                "search from low to high, use --trials."
            )
    sizes = [len(allowed.choices or ()) for allowed in ranges.values()]
    if (trials := seeds * math.prod(sizes)) > MAX_GRID_TRIALS:
        raise KortspelError(
            f"This grid has {trials:,} trials, and the limit is {MAX_GRID_TRIALS:,}. Give fewer "
            "choices or seeds, or search with --trials."
        )
    return [dict(zip(ranges, places, strict=True)) for places in product(*map(range, sizes))]
