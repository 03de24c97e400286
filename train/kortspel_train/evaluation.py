"""How an agent does against a run's opponents, and against a best response if the game has one."""

from collections.abc import Sequence

from kortspel.engine import chance
from kortspel_agents import benchmark, exploitability
from kortspel_agents.agent import AgentCore
from kortspel_agents.run_files.history import Score, against_best_response
from kortspel_train.config.resolving import ResolvedConfig


def deals_for(purpose: int) -> int:
    """A benchmark seed that is the same in every run, so that runs can be compared."""
    return int(chance.derive(0, purpose, 0))


def evaluate(
    agent: AgentCore, opponents: Sequence[AgentCore], run: ResolvedConfig, purpose: int, steps: int
) -> tuple[Score, ...]:
    """All evaluations share their deals, unless a user's code plays, which could remember them."""
    game, games, seed = run.config.game, run.config.evaluation.games, deals_for(purpose)
    seeds = [seed] * len(run.eval_setups)
    if any(each.is_users_code for each in (agent, *opponents)):
        moment = chance.derive(chance.derive(run.config.seed, purpose, 0), purpose, steps)
        seeds = chance.derive(moment, chance.FRESH_DEALS, range(len(seeds))).tolist()
    scores = tuple(
        Score(result.opponent, setup.num_players, result.win_rate, result.ci95)
        for setup, deals in zip(run.eval_setups, seeds, strict=True)
        for result in benchmark(
            game, agent, opponents, setup.num_players, games=games, seed=deals, **setup.rules
        ).results
    )
    if run.best_response_samples is None:
        return scores
    samples, rules = run.best_response_samples or None, run.settings.setup.rules
    found = exploitability(game, agent, samples=samples, seed=seed, workers=1, **rules)
    return against_best_response(found.value, found.ci95), *scores
