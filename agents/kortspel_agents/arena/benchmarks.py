"""One agent against each of some opponents or line-ups."""

from pathlib import Path

from kortspel import files
from kortspel.engine.game import get_game
from kortspel.errors import KortspelError, true_or_false, whole_number
from kortspel_agents.arena.defaults import seed_for, setup_for
from kortspel_agents.arena.match import Match, Tally
from kortspel_agents.arena.opponents import Against
from kortspel_agents.arena.playing import Progress, keeping_results, play_matches
from kortspel_agents.arena.results import MAX_GAMES, Report, make_report, summarise
from kortspel_agents.loading import resolve

LOSSES_KEPT = 20
LOSS_FILES = "opponent*-loss*.json"


def benchmark(
    game: str,
    agent: object,
    against: object = None,
    num_players: int | None = None,
    *,
    games: int = 2000,
    seed: int | None = None,
    fresh_deals: bool = False,
    workers: int = 1,
    scheduler: str | None = None,
    save_losses: files.PathLike | None = None,
    progress: Progress | None = None,
    **rules: object,
) -> Report:
    """Seat an agent against each opponent or line-up in turn, playing every deal from every seat.

    Args:
        game: "stop_the_bus", "banka_baver" or "minibus".
        agent: The agent to measure: anything that `load` takes.
        against: An opponent or a list of them, by default the scripted ones. Copies of each fill
            the other seats. An inner list is a line-up: one opponent for each other seat, in the
            order of play after the agent.
        num_players: The players at a table, 2 to 16. If it is left out, a line-up sets it, or a
            checkpoint that was trained at one size. Otherwise it is 4, and 2 in Minibus.
        games: The games for each result, rounded up to whole deals.
        seed: Seeds the deals and the agents' choices. By default it is 0, or a new one if an
            object of yours has changed since it met the deals of seed 0.
        fresh_deals: Play no deal twice, even between our own agents. Your code always gets that.
        workers: The local processes that share the work, or 0 for one per core.
        scheduler: The address of a Dask scheduler to work on instead.
        save_losses: A new folder for records of the first 20 games lost to each opponent.
        progress: Called after each batch with the games played and the games in all.
        **rules: The game's rule options. By default they are those that the agent was trained
            with or, if it has none, those of the opponents.

    Returns:
        A report with one result for each entry of `against`.

    Raises:
        KortspelError: For a mistake in the arguments, or if an agent or a worker fails. This and
            any other exception that stops the play, such as KeyboardInterrupt, has the results so
            far as its `partial_report`, which is None if there are none.
    """
    found_game = get_game(game)
    games = whole_number("games", games, 1, MAX_GAMES)
    entries, subject = Against(against, found_game), resolve(agent, found_game)
    trained = [subject] if subject.own_rules else list(entries.agents.values())
    players = entries.table_size if num_players is None else num_players
    setup = setup_for(found_game, trained, players, rules)
    opponents = entries.seated(setup.num_players)
    folder = None if save_losses is None else _folder_for_losses(save_losses)

    agents = entries.agents | {subject.name: subject}
    seed = seed_for([subject, *entries.agents.values()], seed)
    fresh = true_or_false("fresh_deals", fresh_deals)
    matches = [
        Match(setup, subject, each.seated, seed, games, place, fresh)
        for place, each in enumerate(opponents)
    ]
    tallies = [Tally.empty(setup.num_players) for _ in matches]
    losses_wanted = [LOSSES_KEPT if folder else 0] * len(matches)

    def report() -> Report:
        results = (
            summarise(subject.name, each.name, tally, match.fresh_deals, each.lineup)
            for each, match, tally in zip(opponents, matches, tallies, strict=True)
            if tally.deals
        )
        return make_report("benchmark", matches, agents, results)

    with keeping_results(report):
        for index, _, outcomes in play_matches(
            matches, workers, scheduler, progress, losses_wanted.__getitem__
        ):
            tallies[index] = tallies[index].plus(outcomes)
            for record in outcomes.lost_games[: losses_wanted[index]]:
                assert folder
                losses_wanted[index] -= 1
                number = LOSSES_KEPT - losses_wanted[index]
                record.save(folder / f"opponent{index + 1}-loss{number:02}.json")
        return report()


def _folder_for_losses(folder: files.PathLike) -> Path:
    path = files.as_path(folder)
    if path.is_file() or any(path.glob(LOSS_FILES)):
        raise KortspelError(f"{path} is taken. Name a new folder for the lost games.")
    return path
