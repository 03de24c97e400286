"""What one `kortspel play` holds: the games on offer, the table in use, and the last games."""

import secrets
import threading
from collections.abc import Callable, Mapping
from dataclasses import asdict, replace

from kortspel import KortspelError, Record
from kortspel.engine.game import Setup, get_game
from kortspel.errors import MAX_SEED, checked_seed, one_of, short_repr
from kortspel_app.table.games import GUIDES
from kortspel_app.table.guide import HouseRule, Level
from kortspel_app.table.live import LiveTable
from kortspel_app.table.opponents import UsersCode
from kortspel_app.table.replay import Replay

USUAL_PLAYERS = 4
_GAMES_KEPT = 20


class Finished:
    """A game that was played to its end."""

    def __init__(self, table: LiveTable) -> None:
        self.record: Record = table.record()
        self.summary = table.summary()
        self.replay = Replay(self.record, seat=None)
        self._coach = table.new_coach()  # the table's may be giving hints at the same time
        self._reviewing = threading.Lock()
        self._review: dict[str, object] | None = None

    def progress(self) -> dict[str, float]:
        return {"progress": self._coach.progress}

    def review(self, give_up: Callable[[], bool]) -> dict[str, object]:
        """The coach's review. It takes seconds the first time, and any thread may ask for it."""
        with self._reviewing:
            self._review = self._review or self._coach.review(self.record, give_up)
            return self._review


class Room:
    def __init__(self, players: int = USUAL_PLAYERS, seed: int | None = None) -> None:
        Setup.of(get_game(next(iter(GUIDES))), players, {})  # a bad number is refused at once
        self.turn = 0  # a message is answered only if it names the turn that it was sent on
        self._players = players
        self._seed = checked_seed(seed)
        self._table: LiveTable | None = None
        self._finished: dict[int, Finished] = {}  # by number, in the order of play
        # A game's number is in its replay's address, so those of a later server must differ.
        self._first_number = secrets.randbelow(10**12)
        self._last_tables: dict[str, tuple[Setup, Level]] = {}  # by game
        self._levels = {game: list(guide.levels) for game, guide in GUIDES.items()}
        self._own_code: UsersCode | None = None

    @property
    def table(self) -> LiveTable:
        if self._table is None:
            raise KortspelError("No game has been chosen yet.")
        return self._table

    def finished(self, number: str | None = None) -> Finished:
        """The game of this number, or else the latest."""
        by_text = {str(each): game for each, game in self._finished.items()}
        if number and number not in by_text:
            raise KortspelError(
                f"That game is gone: only the last {_GAMES_KEPT} are kept, until the server stops."
            )
        if not by_text:
            raise KortspelError("No game has been played to its end yet.")
        return by_text[number or str(max(self._finished))]

    def seat_own(self, setup: Setup, agents: list[str], own_code: UsersCode | None) -> None:
        """The table of the command line. The page can come back to it, as one more level."""
        blurb = "The agents and rules that the command named."
        level = Level("Your own", blurb, tuple(agents), dict(setup.rules), is_users_own=True)
        self._levels[setup.game.name].append(level)
        self._own_code = own_code
        self._seat(setup, level)

    def sit(self, message: Mapping[str, object]) -> None:
        """Seats the user at the table that the page has picked from `offers`."""
        game = one_of("game", message.get("game"), self._levels)
        levels = {level.title: level for level in self._levels[game]}
        level = levels[one_of("level", message.get("level"), levels)]
        offered = {rule.name: rule.choices for rule in self._house_rules(game)}
        picks = message.get("rules", {})
        if not isinstance(picks, dict):
            raise KortspelError(f"rules must be a JSON object, not {short_repr(picks)}.")
        rules = dict(level.rules)
        for name, label in picks.items():
            choices = offered[one_of("house rule", name, offered)]
            rules[name] = choices[one_of(name, label, choices)]
        self._seat(Setup.of(get_game(game), message.get("players", self._players), rules), level)

    def _seat(self, setup: Setup, level: Level) -> None:
        table = LiveTable(setup, level, self._own_code if level.is_users_own else None)
        table.deal((self._seed + self.turn) % (MAX_SEED + 1))
        self._table, self._last_tables[setup.game.name] = table, (setup, level)
        self.end_turn()

    def end_turn(self) -> None:
        self.turn += 1
        if self.table.is_over:
            kept = list(self._finished.items())[1 - _GAMES_KEPT :]
            self._finished = {**dict(kept), self._first_number + self.turn: Finished(self.table)}

    def status(self, with_frames: bool = False) -> dict[str, object]:
        state = self._table.status(with_frames) if self._table else {"mode": "lobby"}
        number = {"number": max(self._finished)} if state.get("over") and self._finished else {}
        return {**state, "turn": self.turn, **number}

    def offers(self) -> dict[str, object]:
        """What the page may pick from. Each game starts from the picks of its last table."""
        table = self._table
        return {
            "games": [self._offer(game) for game in self._levels],
            "game": table.setup.game.name if table else next(iter(self._levels)),
            "players": table.setup.num_players if table else self._players,
            "finished": [
                {"number": number, "summary": game.summary}
                for number, game in reversed(self._finished.items())
            ],
        }

    def _offer(self, name: str) -> dict[str, object]:
        game, levels = get_game(name), self._levels[name]
        setup, level = self._last_tables.get(name, (None, levels[0]))
        rules = setup.rules if setup else game.rules()
        return {
            "name": name,
            "title": game.title,
            "blurb": GUIDES[name].blurb,
            "levels": [{"title": each.title, "blurb": each.blurb} for each in levels],
            "level": level.title,
            "rules": [
                asdict(rule) | {"value": rules[rule.name]} for rule in self._house_rules(name)
            ],
        }

    def _house_rules(self, game: str) -> list[HouseRule]:
        """The rule options on offer, with any value from the command line among the choices."""
        own = self._levels[game][-1].rules
        return [
            replace(rule, choices={**rule.choices, str(value): value})
            if isinstance(value := own.get(rule.name), int) and value not in rule.choices.values()
            else rule
            for rule in GUIDES[game].house_rules
        ]
