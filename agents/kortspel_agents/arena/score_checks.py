"""Reads a stored score, and refuses one that contradicts itself or its suite."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from statistics import fmean

from kortspel import files
from kortspel.engine.game import get_game
from kortspel.errors import KortspelError
from kortspel.registry import GAMES
from kortspel_agents.arena.score_results import FORMAT_VERSION, ScoreReport, shared_track
from kortspel_agents.arena.score_statistics import as_score
from kortspel_agents.description import agents_of
from kortspel_agents.stored.documents import parse_as

_ROUNDING = 1e-6


def parse_score(stored: object, where: object) -> ScoreReport:
    """From what `to_dict` gave."""
    report = parse_as(ScoreReport, files.check_stamp(stored, "score", FORMAT_VERSION, where), where)
    summary = report.score, report.ci95, report.worst, report.training, report.held_out
    names = [scenario.name for scenario in report.scenarios]
    if report.seeds:
        whole = None not in summary and report.worst_scenario in names
    else:
        whole = report.interrupted and bool(names) and set(summary) == {None}
    if not (whole and report.agents):
        raise KortspelError(f"{where}: this score is incomplete.")
    scores = {"score": report.score, "worst": report.worst}
    for place, scenario in enumerate(report.scenarios):
        scores[f"scenarios.{place}.score"] = scenario.score
        if not 0 <= scenario.win_rate <= 1:
            raise KortspelError(f"{where}: scenarios.{place}.win_rate is not from 0 to 1.")
        if not 0 < len(scenario.opponents) == scenario.num_players - 1:
            raise KortspelError(f"{where}: scenarios.{place} needs an opponent in each other seat.")
    for key, score in scores.items():
        if score is not None and not -1 <= score <= 1:
            raise KortspelError(f"{where}: {key} is not from -1 to 1.")
    if not 0 < report.fraction <= 1:
        raise KortspelError(f"{where}: fraction is not from 0 to 1.")
    for problem in chain(_against_the_suite(report), _against_itself(report)):
        raise KortspelError(f"{where}: {problem}. The file is damaged, or has been edited.")
    # An earlier release gave a track to an agent that had met a held-out opponent.
    return replace(report, track=None) if report.met_held_out or report.differences else report


def _against_the_suite(report: ScoreReport) -> Iterator[str]:
    """A game or a suite of a later Kortspel cannot be checked."""
    suites = agents_of(get_game(report.game)).suites if report.game in GAMES else {}
    if not (suite := {each.name: each for each in suites.get(report.suite, ())}):
        return
    names = [scenario.name for scenario in report.scenarios]
    if report.seeds and (missing := [name for name in suite if name not in names]):
        yield f"it lacks {len(missing)} of the scenarios of {report.suite}, such as {missing[0]}"
    if len(set(names)) < len(names):
        yield "it has a scenario twice"
    for place, found in enumerate(report.scenarios):
        own = suite.get(found.name)
        expected = own and (own.opponents, own.rules, own.held_out, own.games(report.fraction))
        if (found.opponents, found.rules, found.held_out, found.games) != expected:
            yield f"scenarios.{place} is not as {report.suite} has it"


def _against_itself(report: ScoreReport) -> Iterator[str]:
    if report.seeds and [seed.agent for seed in report.seeds] != list(report.agents):
        yield "its seeds are not its agents"
    if any(len(each.by_seed) != len(report.agents) for each in report.scenarios):
        yield "a scenario does not have one score for each agent"
    if report.seeds and len({each.held_out for each in report.scenarios}) < 2:
        yield "it lacks one half of its suite"
    if report.track not in (None, shared_track(report.agents)):
        yield "its track is not that of its agents"
    for key, stated, ci95, implied in _figures(report):
        if stated is None or not math.isclose(stated, implied, abs_tol=_ROUNDING):
            yield f"{key} is {stated}, but the figures that it sums up give {implied:.6g}"
        elif ci95 and not ci95[0] - _ROUNDING <= stated <= ci95[1] + _ROUNDING:
            yield f"{key} lies outside its own interval"


def _figures(
    report: ScoreReport,
) -> Iterator[tuple[str, float | None, tuple[float, float] | None, float]]:
    """Each that follows from others: its key, its value, its interval, and what it should be."""
    scenarios = report.scenarios
    for place, each in enumerate(scenarios):
        for implied in (as_score(each.win_rate, each.num_players), fmean(each.by_seed)):
            yield f"scenarios.{place}.score", each.score, each.ci95, implied
    if not (report.training and report.held_out):
        return
    training, held_out = ([s for s in scenarios if s.held_out == half] for half in (False, True))
    yield "score", report.score, report.ci95, fmean(each.score for each in scenarios)
    yield "worst", report.worst, None, min(each.score for each in scenarios)
    yield (
        "worst",
        report.worst,
        None,
        next(s.score for s in scenarios if s.name == report.worst_scenario),
    )
    for key, mean, half in (
        ("training", report.training, training),
        ("held_out", report.held_out, held_out),
    ):
        yield f"{key}.score", mean.score, mean.ci95, fmean(each.score for each in half)
    for place, seed in enumerate(report.seeds):
        for key, part in (("score", scenarios), ("training", training), ("held_out", held_out)):
            ci95 = seed.ci95 if key == "score" else None
            yield (
                f"seeds.{place}.{key}",
                getattr(seed, key),
                ci95,
                fmean(s.by_seed[place] for s in part),
            )
