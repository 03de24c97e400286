"""A scene as a picture of a card table."""

import math
import textwrap
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from kortspel.cards import pretty
from kortspel.drawing.scene import Place, Scene, holdings

WIDTH, HEIGHT = 960, 640
# Pillow's own font lacks the suits. This one is shipped unchanged, with its licence beside it.
FONT_FILE = Path(__file__).parent / "fonts" / "DejaVuSans-Bold.ttf"
_ROOM, _RAIL, _FELT = "#171d1c", "#5b3a21", "#17654a"
_CHALK, _GOLD, _PAPER, _BACK = "#eef3ee", "#f5c95c", "#fffdf7", "#284b8f"
_RED, _BLACK, _MARK = "#c4222e", "#1b1b1f", "#ff9d1e"
_TEXT_SIZE, _ROW_HEIGHT = 15, 21
_SHARPNESS = 3  # shapes are drawn this much larger and shrunk, which smooths their edges


@cache
def _font(size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(FONT_FILE, size)


@cache
def _card(name: str | None, width: int) -> Image.Image:
    w, h = width * _SHARPNESS, round(width * 1.4) * _SHARPNESS
    card = Image.new("RGBA", (w, h))
    pen = ImageDraw.Draw(card)
    pen.rounded_rectangle((0, 0, w - 1, h - 1), w // 10, _PAPER, "#77776f", _SHARPNESS)
    if name is None:
        edge = w // 12
        pen.rounded_rectangle((edge, edge, w - edge, h - edge), w // 16, _BACK)
        pen.text((w / 2, h / 2), "❖", "#9db4e3", _font(w // 2), "mm")
    else:
        label, ink = pretty(name), _RED if name[1] in "DH" else _BLACK
        pen.text((w * 0.07, h * 0.02), label[:-1], ink, _font(int(w * 0.36)))
        pen.text((w * 0.07, h * 0.29), label[-1], ink, _font(int(w * 0.26)))
        pen.text((w * 0.63, h * 0.7), label[-1], ink, _font(int(w * 0.66)), "mm")
    return card.reduce(_SHARPNESS)


@cache
def _table() -> Image.Image:
    w, h = WIDTH * _SHARPNESS, HEIGHT * _SHARPNESS
    table = Image.new("RGB", (w, h), _ROOM)
    outline = (12, 12, w - 12, h - 12)
    ImageDraw.Draw(table).rounded_rectangle(outline, h // 7, _FELT, _RAIL, 11 * _SHARPNESS)
    return table.reduce(_SHARPNESS)


def as_picture(scene: Scene, names: Sequence[str], nearest: int) -> Image.Image:
    """Seat `nearest` is at the bottom, and play goes clockwise."""
    picture = _table().copy()
    seats = len(scene.places)
    width = 56 if seats <= 6 else 44 if seats <= 10 else 32
    for seat, place in enumerate(scene.places):
        x, y = _spot((seat - nearest) % seats / seats, margin=width)
        _draw_place(picture, place, names[seat], x, y, width, scene.marked)

    x, y = WIDTH / 2, HEIGHT / 2 - 16
    if scene.piled and len(scene.middle) > 1:
        _lay_out(picture, scene.middle[:1], x - 128, y, 72, 0, scene.marked)
        _write(picture, "bottom", x - 128, y - 62, 12, _CHALK)
        _lay_out(picture, scene.middle[1:], x + 44, y, 72, 42, scene.marked)
    else:
        _lay_out(picture, scene.middle, x, y, 72, 80, scene.marked)
    _write(picture, scene.caption, x, y + 72, 15, _GOLD)
    return picture


def wrapped(lines: Sequence[str]) -> list[str]:
    """The lines as rows that fit under a picture. Nothing is left out."""
    font, rows = _font(_TEXT_SIZE), []
    for line in lines:
        letters = len(line) or 1
        while any(font.getlength(row) > WIDTH - 40 for row in textwrap.wrap(line, letters)):
            letters = letters * 9 // 10
        rows += textwrap.wrap(line, letters)
    return rows


def with_lines(picture: Image.Image, rows: Sequence[str], room_for: int) -> Image.Image:
    """The picture over a band of text, which is as high as `room_for` rows."""
    whole = Image.new("RGB", (WIDTH, HEIGHT + _ROW_HEIGHT * (room_for + 1)), _ROOM)
    whole.paste(picture)
    for number, row in enumerate(rows, 1):
        _write(whole, row, WIDTH / 2, HEIGHT + _ROW_HEIGHT * number - 4, _TEXT_SIZE, _CHALK)
    return whole


def _spot(lap: float, margin: int) -> tuple[float, float]:
    """A point so far round the table's edge, on a curve between an ellipse and a rectangle."""
    across, down = -math.sin(2 * math.pi * lap), math.cos(2 * math.pi * lap)
    stretch = (across**4 + down**4) ** -0.25
    return (
        WIDTH / 2 + across * stretch * (WIDTH / 2 - 36 - 1.7 * margin),
        HEIGHT / 2 + down * stretch * (HEIGHT / 2 - 52 - 0.7 * margin) - 8,
    )


def _draw_place(
    picture: Image.Image,
    place: Place,
    name: str,
    x: float,
    y: float,
    width: int,
    marked: Sequence[str],
) -> None:
    size, half = 10 + width // 12, width * 0.7
    heading = ("▶ " if place.active else "") + (name if len(name) <= 18 else f"…{name[-17:]}")
    _write(picture, heading, x, y - half - 10, size, _GOLD if place.active else _CHALK)
    _lay_out(picture, place.cards, x, y, width, width + 2, marked)
    if place.tokens or place.stack is not None:
        chips = " ".join("●" * place.tokens) if place.tokens and place.tokens <= 5 else None
        _write(picture, chips or holdings(place), x, y + half + 10, size, _CHALK)
    _write(picture, ", ".join(place.tags), x, y + half + 12 + size, size - 1, _GOLD)


def _lay_out(
    picture: Image.Image,
    cards: Sequence[str | None],
    x: float,
    y: float,
    width: int,
    step: int,
    marked: Sequence[str],
) -> None:
    left = x - (width + step * (len(cards) - 1)) / 2
    for i, name in enumerate(cards):
        card = _card(name, width)
        corner = round(left + i * step), round(y - card.height / 2)
        picture.paste(card, corner, card)
        if name in marked:
            edges = (*corner, corner[0] + card.width, corner[1] + card.height)
            ImageDraw.Draw(picture).rounded_rectangle(edges, width // 10, None, _MARK, 4)


def _write(picture: Image.Image, text: str, x: float, y: float, size: int, ink: str) -> None:
    ImageDraw.Draw(picture).text((x, y), " ".join(text.split()), ink, _font(size), "mm")
