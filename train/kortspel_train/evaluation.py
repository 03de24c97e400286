"""How an agent does against a run's opponents."""

from collections.abc import Sequence

from kortspel.engine import chance
from kortspel.engine.game import Setup
from kortspel_agents import benchmark
from kortspel_agents.agent import AgentCore
from kortspel_agents.run_files.history import Score


def deals_for(purpose: int) -> int:
    """A benchmark seed that is the same in every run, so that runs can be compared."""
    return int(chance.derive(0, purpose, 0))


def evaluate(
    agent: AgentCore, opponents: Sequence[AgentCore], setups: Sequence[Setup], games: int, seed: int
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
