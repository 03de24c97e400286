"""One agent against each of some opponents."""

from pathlib import Path
from typing import Any

from kortspel import files
from kortspel.engine.game import Setup
from kortspel.errors import KortspelError, checked_seed, whole_number
from kortspel.registry import get_game
from kortspel_agents.arena.match import Match, Tally
from kortspel_agents.arena.playing import Progress, play_matches
from kortspel_agents.arena.results import MAX_GAMES, Report, make_report, named_apart, summarise
from kortspel_agents.baselines.scripted import scripted_names
from kortspel_agents.loading import resolve, resolve_all

LOSSES_KEPT = 20


def benchmark(
    game: str,
    agent: Any,
    against: Any = None,
    num_players: int = 4,
    *,
    games: int = 2000,
    seed: int = 0,
    workers: int = 1,
    scheduler: str | None = None,
    save_losses: files.PathLike | None = None,
    progress: Progress | None = None,
    **rules: Any,
) -> Report:
    """Seat the agent against copies of each opponent in turn, by default the scripted ones.

    Every deal is played from every seat, so `games` is rounded up to whole deals. `workers` local
    processes (0: one per core) or a Dask `scheduler` share the work. `save_losses` is a new folder
    for records of the first 20 games lost to each opponent. `progress` is called with the games
    played and the games in all. Other keywords are the game's rule options.
    """
    setup = Setup.of(get_game(game), num_players, rules)
    games, seed = whole_number("games", games, 1, MAX_GAMES), checked_seed(seed)
    subject = resolve(agent, setup.game)
    wanted = scripted_names(setup.game) if against is None else against
    opponents = named_apart(resolve_all(wanted, setup.game))
    folder = None if save_losses is None else _folder_for_losses(save_losses)

    matches = [Match(setup, subject, opponent, seed, games) for opponent in opponents.values()]
    tallies = [Tally(setup.num_players) for _ in matches]
    wanting = [LOSSES_KEPT if folder else 0] * len(matches)
    for index, _, outcomes in play_matches(
        matches, workers, scheduler, progress, wanting.__getitem__
    ):
        tallies[index].add(outcomes)
        for record in outcomes.lost_games[: wanting[index]]:
            assert folder
            wanting[index] -= 1
            record.save(folder / f"opponent{index + 1}-loss{LOSSES_KEPT - wanting[index]:02}.json")

    results = map(summarise, [subject.name] * len(matches), opponents, tallies)
    return make_report("benchmark", setup, seed, opponents | {subject.name: subject}, results)


def _folder_for_losses(folder: files.PathLike) -> Path:
    path = files.as_path(folder)
    if path.is_file() or any(path.glob("opponent*-loss*.json")):
        raise KortspelError(f"{path} is taken. Name a new folder for the lost games.")
    return path
