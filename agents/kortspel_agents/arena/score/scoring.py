"""Plays a suite, and works out the score and its interval."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from kortspel.engine.game import Setup, get_game
from kortspel.engine.state import NOBODY
from kortspel.errors import checked_seed, real_number
from kortspel_agents.agent import AgentCore, Numbers, held_out_behind
from kortspel_agents.arena.pairing import GamesCallback, Outcomes, Pairing, play_pairings
from kortspel_agents.arena.results import versions
from kortspel_agents.arena.score.report import (
    MeanScore,
    ScenarioScore,
    ScoreReport,
    SeedScore,
    as_score,
    shared_track,
)
from kortspel_agents.arena.score.seeds import load_seeds
from kortspel_agents.arena.score.suite import Suite, track_of
from kortspel_agents.arena.statistics import student_t95, win_interval
from kortspel_agents.description import Scenario

# Of one scenario: whether the game was won, by agent, deal, game of the match and agent's seat.
Won = NDArray[np.bool_]


def scenario_score(won: Won) -> MeanScore:
    """One scenario's score. For one agent, its interval is the benchmark's."""
    seats, by_deal = won.shape[-1], won[0].reshape(won.shape[1], -1)
    if len(won) > 1:
        return mean_score([won])
    low, high = win_interval(np.bincount(by_deal.sum(axis=1), minlength=by_deal.shape[1] + 1))
    return MeanScore(
        as_score(float(won.mean()), seats), (as_score(low, seats), as_score(high, seats))
    )


def mean_score(scenarios: Sequence[Won]) -> MeanScore:
    """The mean over scenarios and agents. Scenarios have their own deals, which agents share."""
    scenarios = [won.reshape(*won.shape[:2], -1, won.shape[-1]) for won in scenarios]
    by_deal = [(won.sum(axis=3).mean(axis=2) - 1) / (won.shape[3] - 1) for won in scenarios]
    by_agent = np.mean([scores.mean(axis=1) for scores in by_deal], axis=0)
    mean, agents = float(by_agent.mean()), len(by_agent)
    # One imagined game that went otherwise keeps identical deals from claiming certainty.
    imagined = max(1 / (won[0, ..., 1:].size * len(scenarios)) for won in scenarios)
    t_of_deals = student_t95(max(sum(won.shape[1] - 1 for won in scenarios), 1))
    of_deals = _variance([scores.mean(axis=0, keepdims=True) for scores in by_deal])
    reach = t_of_deals * math.sqrt(of_deals + imagined**2)
    if agents > 1:
        # The agents' spread holds their own luck, but not the luck that they share.
        shared = max((agents * of_deals - _variance(by_deal)) / (agents - 1), 0.0)
        of_seeds = float(by_agent.var(ddof=1)) / agents
        # Cochran and Cox's weighting of the two quantiles.
        weighted = student_t95(agents - 1) * of_seeds + t_of_deals * shared
        reach = max(reach, weighted / math.sqrt(of_seeds + shared) if weighted else 0.0)
    lowest = float(np.mean([as_score(0.0, won.shape[3]) for won in scenarios]))
    return MeanScore(mean, (min(max(mean - reach, lowest), mean), min(mean + reach, 1.0)))


def _variance(by_deal: Sequence[Numbers]) -> float:
    """What the deals give to the variance of a row's mean over the scenarios, in the mean row."""
    each = (scores.var(axis=1, ddof=1).mean() / scores.shape[1] for scores in by_deal)
    return float(sum(each)) / len(by_deal) ** 2


_LEAST_FRACTION = 0.001
_PARTS = (False, True), (False,), (True,)  # by `held_out`: all, the training half, the other half


def score(
    game: str,
    agent: object,
    suite: str = "suite-v1",
    *,
    fraction: float = 1.0,
    match_games: int = 1,
    seed: int | None = None,
    encoder: object = None,
    network: object = None,
    workers: int = 1,
    scheduler: str | None = None,
    progress: GamesCallback | None = None,
) -> ScoreReport:
    """Play a suite's fixed scenarios, and sum them up in one number.

    An agent that runs your own code meets no deal twice: it gets fresh ones, of the same kind.

    Args:
        game: "stop_the_bus" or "banka_baver".
        agent: Anything that `load` takes. A list of them, or a sweep's folder, counts as the
            seeds of one method. Copies, snapshots of one run and unlike agents are refused.
        suite: The suite's name.
        fraction: Play only this share of each scenario's deals, from 0.001 to 1. It estimates the
            same score, with a wider interval.
        match_games: Play matches of so many games, as `benchmark` does. Such a score is compared
            only with others over matches of that length.
        seed: Repeats the deals of an agent that runs your own code. Without it, each call takes a
            new one, and the report records it. Other agents always play the suite's own deals.
        encoder: As for `load`.
        network: As for `load`.
        workers: The local processes that share the work, or 0 for one per core.
        scheduler: The address of a Dask scheduler to work on instead.
        progress: Called after each batch with the games played and the games in all.

    Returns:
        The score with its interval, and the result of each scenario and each seed.

    Raises:
        KortspelError: As `benchmark` does. A `partial_report` scores the agents that had finished.
            If none had, it has the first one's finished scenarios, and no score.
    """
    found = Suite(suite, get_game(game), match_games)
    agents = load_seeds(agent, found.game, encoder, network)
    return play_suite(found, agents, fraction, seed, workers, scheduler, progress)


def play_suite(
    found: Suite,
    agents: Mapping[str, AgentCore],
    fraction: float,
    seed: int | None,
    workers: int,
    scheduler: str | None,
    progress: GamesCallback | None,
) -> ScoreReport:
    fraction, seed = real_number("fraction", fraction, _LEAST_FRACTION, 1), checked_seed(seed)
    entries = [
        _Entry(name, scenario, _pairing(found, scenario, each, place, fraction, seed), [])
        for place, (name, each) in enumerate(agents.items())
        for scenario in found.scenarios
    ]
    pairings = [entry.pairing for entry in entries]
    try:
        for index, _, outcomes in play_pairings(pairings, workers, scheduler, progress):
            entries[index].batches.append(outcomes)
        return _report(found, fraction, seed, agents, entries)
    except BaseException as stop:
        kept = _worth_keeping(entries)
        report = _report(found, fraction, seed, agents, kept, interrupted=True) if kept else None
        stop.partial_report = report  # type: ignore[attr-defined]
        raise


@dataclass(frozen=True, eq=False)
class _Entry:
    """One agent in one scenario."""

    agent: str
    scenario: Scenario
    pairing: Pairing
    batches: list[Outcomes]

    @property
    def is_finished(self) -> bool:
        return sum(batch.winners.size for batch in self.batches) == self.pairing.games


def _pairing(
    suite: Suite, scenario: Scenario, agent: AgentCore, place: int, fraction: float, seed: int
) -> Pairing:
    setup, games = suite.setup(scenario), scenario.games(fraction, suite.match_games)
    deals = suite.seed(scenario, seed if agent.is_users_code else None)
    return Pairing(
        setup, agent, suite.seated(scenario), deals, games, place, False, suite.match_games
    )


def _worth_keeping(entries: Sequence[_Entry]) -> list[_Entry]:
    """The entries of the agents that finished, or else the first agent's finished ones."""
    unfinished = {entry.agent for entry in entries if not entry.is_finished}
    whole = [entry for entry in entries if entry.agent not in unfinished]
    return whole or [e for e in entries if e.agent == entries[0].agent and e.is_finished]


def _report(
    suite: Suite,
    fraction: float,
    seed: int,
    agents: Mapping[str, AgentCore],
    entries: Sequence[_Entry],
    interrupted: bool = False,
) -> ScoreReport:
    names = list(dict.fromkeys(entry.agent for entry in entries))
    results, won = [], []
    for scenario in suite.scenarios:
        if own := [entry for entry in entries if entry.scenario is scenario]:
            won.append(np.array([np.concatenate([b.won for b in e.batches]) for e in own]))
            results.append(_result(scenario, won[-1], (b for e in own for b in e.batches)))

    def mean(halves: tuple[bool, ...], of: slice = slice(None)) -> MeanScore:
        return mean_score(
            [w[of] for w, r in zip(won, results, strict=True) if r.held_out in halves]
        )

    def seed_score(place: int) -> SeedScore:
        both, training, held_out = (mean(halves, slice(place, place + 1)) for halves in _PARTS)
        return SeedScore(names[place], both.score, both.ci95, training.score, held_out.score)

    whole = len(results) == len(suite.scenarios)
    both, training, held_out = (mean(halves) if whole else None for halves in _PARTS)
    worst = min(results, key=lambda result: result.score)
    facts = {name: _facts(agents[name]) for name in names}
    fresh_deals = any(agents[name].is_users_code for name in names)
    return ScoreReport(
        score=both.score if both else None,
        ci95=both.ci95 if both else None,
        worst=worst.score if whole else None,
        worst_scenario=worst.name if whole else None,
        training=training,
        held_out=held_out,
        scenarios=tuple(results),
        seeds=tuple(map(seed_score, range(len(names)))) if whole else (),
        met_held_out=held_out_behind(agents[name] for name in names),
        suite=suite.name,
        suite_sha256=suite.digest(),
        fraction=fraction,
        game=suite.game.name,
        game_version=suite.game.version,
        agents=facts,
        opponents={name: each.provenance() for name, each in suite.opponents.items()},
        versions=versions(),
        interrupted=interrupted,
        track=shared_track(facts),
        fresh_deals=fresh_deals,
        seed=seed if fresh_deals else None,
        match_games=suite.match_games,
        by_game=tuple(
            fmean(as_score(float(w[:, :, game].mean()), w.shape[3]) for w in won)
            for game in range(suite.match_games if whole else 0)
        ),
    )


def _facts(agent: AgentCore) -> dict[str, object]:
    in_protocol = {"track": track_of(agent), "fresh_deals": agent.is_users_code}
    usual = Setup.of(agent.game, next(iter(agent.own_sizes), 2), {})  # the suite has many sizes
    return agent.facts_at(usual) | agent.lineage() | in_protocol


def _result(scenario: Scenario, won: Won, batches: Iterable[Outcomes]) -> ScenarioScore:
    seats, mean = scenario.num_players, scenario_score(won)
    return ScenarioScore(
        name=scenario.name,
        held_out=scenario.held_out,
        num_players=seats,
        opponents=scenario.opponents,
        rules=dict(scenario.rules),
        games=won[0].size,
        win_rate=float(won.mean()),
        score=mean.score,
        ci95=mean.ci95,
        by_seed=tuple(as_score(float(own.mean()), seats) for own in won),
        truncated=sum(int((batch.winners == NOBODY).sum()) for batch in batches),
    )
