"""A benchmark: one agent against each of some opponents or line-ups."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from kortspel import files
from kortspel.engine.game import Game, get_game
from kortspel.engine.state import MAX_PLAYERS
from kortspel.errors import KortspelError, is_list, true_or_false, whole_number
from kortspel_agents.agent import AgentCore
from kortspel_agents.arena.defaults import seed_for, setup_for
from kortspel_agents.arena.pairing import (
    GamesCallback,
    Pairing,
    Tally,
    checked_match_games,
    play_pairings,
)
from kortspel_agents.arena.results import (
    MAX_GAMES,
    Report,
    keeping_results,
    make_report,
    summarise,
    unused_name,
)
from kortspel_agents.loading import identity_of, resolve
from kortspel_agents.policies.scripted import Scripted, scripted_names


@dataclass(frozen=True)
class OtherSeats:
    """The opponents of one result, in the order of play after the agent."""

    name: str
    seated: tuple[AgentCore, ...]
    lineup: tuple[str, ...]  # their names, or none if they are copies of a single opponent


class Against:
    def __init__(self, against: object, game: Game) -> None:
        bots = [Scripted(game, name) for name in scripted_names(game)]
        wanted = bots if against is None else against
        entries = wanted if is_list(wanted) else [wanted]
        # Held as lists, since `identity_of` needs the objects in them to stay alive.
        self._entries = [list(entry) if is_list(entry) else entry for entry in entries]
        if not self._entries:
            raise KortspelError("The list of agents is empty.")
        self._game = game
        self._names: dict[object, str] = {}  # by `identity_of`
        self.agents: dict[str, AgentCore] = {}
        self.table_size = self._table_size()
        # Single opponents come first, so that a line-up never takes their names.
        self._singles = {
            place: self._add(entry)
            for place, entry in enumerate(self._entries)
            if not is_list(entry)
        }
        self._lineups = [self._lineup(entry) if is_list(entry) else () for entry in self._entries]

    def _table_size(self) -> int | None:
        """The number of players that the line-ups need, if there are any."""
        sizes = sorted({len(entry) for entry in self._entries if is_list(entry)})
        if len(sizes) > 1:
            raise KortspelError(
                f"One line-up has {sizes[0]} opponents and another {sizes[-1]}. "
                "A benchmark has one number of players, so give each size a benchmark of its own."
            )
        if sizes and not 0 < sizes[0] < MAX_PLAYERS:
            raise KortspelError(f"A line-up has 1 to {MAX_PLAYERS - 1} opponents, not {sizes[0]}.")
        return sizes[0] + 1 if sizes else None

    def seated(self, num_players: int) -> list[OtherSeats]:
        """The opponents for each entry, in order."""
        if (needed := self.table_size) not in (None, num_players):
            raise KortspelError(
                f"The line-up and the agent make {needed} players, not {num_players}. "
                "Name one opponent for each other seat, or leave out the number of players."
            )
        found: dict[str, OtherSeats] = {}
        for place, lineup in enumerate(self._lineups):
            name = unused_name(", ".join(lineup) or self._singles[place], found)
            names = lineup or (self._singles[place],) * (num_players - 1)
            found[name] = OtherSeats(name, tuple(self.agents[each] for each in names), lineup)
        return list(found.values())

    def _lineup(self, wanted: Sequence[object]) -> tuple[str, ...]:
        return tuple(self._names.get(identity_of(each)) or self._add(each) for each in wanted)

    def _add(self, wanted: object) -> str:
        agent = resolve(wanted, self._game)
        name = unused_name(agent.name, self.agents)
        self.agents[name] = agent
        self._names.setdefault(identity_of(wanted), name)
        return name


LOSSES_KEPT = 20
LOSS_FILES = "opponent*-loss*.json"


def benchmark(
    game: str,
    agent: object,
    against: object = None,
    num_players: int | None = None,
    *,
    games: int = 2000,
    match_games: int = 1,
    seed: int | None = None,
    fresh_deals: bool = False,
    workers: int = 1,
    scheduler: str | None = None,
    save_losses: files.PathLike | None = None,
    progress: GamesCallback | None = None,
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
        match_games: Play matches of so many games in a row against the same opponents. One copy of
            an agent plays one match. `games` is rounded up to as many matches from each seat.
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
    match_games = checked_match_games(match_games)
    entries, subject = Against(against, found_game), resolve(agent, found_game)
    trained = [subject] if subject.own_rules else list(entries.agents.values())
    players = entries.table_size if num_players is None else num_players
    setup = setup_for(found_game, trained, players, rules)
    opponents = entries.seated(setup.num_players)
    folder = None if save_losses is None else _folder_for_losses(save_losses)

    agents = entries.agents | {subject.name: subject}
    seed = seed_for([subject, *entries.agents.values()], seed)
    fresh = true_or_false("fresh_deals", fresh_deals)
    pairings = [
        Pairing(setup, subject, each.seated, seed, games, place, fresh, match_games)
        for place, each in enumerate(opponents)
    ]
    tallies = [Tally.empty(setup.num_players, match_games) for _ in pairings]
    losses_wanted = [LOSSES_KEPT if folder else 0] * len(pairings)

    def report() -> Report:
        results = (
            summarise(subject.name, each.name, tally, pairing.fresh_deals, each.lineup)
            for each, pairing, tally in zip(opponents, pairings, tallies, strict=True)
            if tally.deals
        )
        return make_report("benchmark", pairings, agents, results)

    with keeping_results(report):
        for index, _, outcomes in play_pairings(
            pairings, workers, scheduler, progress, losses_wanted.__getitem__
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
