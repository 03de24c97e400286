"""What the table knows of each game: its levels, its house rules, and what the coach measures."""

from kortspel_app.table.games.banka_baver import BankaBaverGuide
from kortspel_app.table.games.stop_the_bus import StopTheBusGuide
from kortspel_app.table.guide import Guide

GUIDES: dict[str, Guide] = {"stop_the_bus": StopTheBusGuide(), "banka_baver": BankaBaverGuide()}
