"""How an agent does against a run's opponents."""

from collections.abc import Sequence

from kortspel.engine.game import Setup
from kortspel_agents import Agent, benchmark
from kortspel_train.history import Score


def evaluate(
    agent: Agent, opponents: Sequence[Agent], setups: Sequence[Setup], games: int, seed: int
) -> tuple[Score, ...]:
    return tuple(
        Score(result.opponent, setup.num_players, result.win_rate, result.ci95)
        for setup in setups
        for result in benchmark(
            setup.game.name,
            agent,
            opponents,
            setup.num_players,
            games=games,
            seed=seed,
            **setup.rules,
        ).results
    )
