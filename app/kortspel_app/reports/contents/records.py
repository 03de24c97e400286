"""The report of one recorded game."""

from collections import deque

from kortspel import Record
from kortspel_app.reports.contents.phrases import counted
from kortspel_app.reports.contents.repeating import rules_as_typed
from kortspel_app.reports.layout import Content, Row, Section, Table


def content(record: Record) -> Content:
    setup, result = record.setup, deque(record.replay(), maxlen=1)[0].result
    moves = counted(len(record.actions), "decision")
    if result is None:
        verdict = f"Nobody has won this game: it was unfinished after {moves}."
    elif result.winner is None:
        verdict = f"Nobody won this game: it reached the limit on length after {moves}."
    else:
        verdict = (
            f"{record.players[result.winner]} won this game from seat {result.winner}, after "
            f"{moves}, but one game cannot tell who is better."
        )
    rows = [Row([name, str(seat)]) for seat, name in enumerate(record.players)]
    return Content(
        f"{setup.game.title}: one game",
        verdict,
        f"Seed {record.seed}, with {', '.join(rules_as_typed(dict(setup.rules)))}. "
        "`kortspel replay` steps through it.",
        [Section("Players", table=Table(["Player", "Seat"], rows))],
    )
