"""A config's `[ranges]`, and Optuna's choice of what to try next in them."""

from collections.abc import Collection, Mapping, Sequence

from kortspel.errors import KortspelError
from kortspel_train.config.schema import Range

# A trial's place in each range: a number, or an index into its choices.
Point = dict[str, int | float]


def extremes(key: str, allowed: Range, rule_options: Collection[str]) -> Sequence[object]:
    """The values which, if each makes a valid config, show the range to be sound."""
    section, _, name = key.partition(".")
    changes_the_game = section == "env" and (not name or name in rule_options)
    if changes_the_game or section in ("game", "evaluation", "ranges", "format_version"):
        raise KortspelError("cannot be searched: all trials must be scored alike.")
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


def suggest(
    ranges: Mapping[str, Range], whole: set[str], scored: Sequence[tuple[Point, float]], seed: int
) -> Point:
    """The study is built anew from the scores, so that the sweep's own file is all its state."""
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
    return dict(study.ask(space).params)
