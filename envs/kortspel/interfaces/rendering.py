"""The render modes of every environment."""

import sys
import warnings
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from kortspel.drawing.text import as_text, printable
from kortspel.engine.game import Game
from kortspel.engine.state import StateRecord
from kortspel.engine.view import View
from kortspel.errors import KortspelError
from kortspel.interfaces.config import RenderMode

Rendered = str | NDArray[np.uint8] | None
METADATA: dict[str, Any] = {"render_modes": list(get_args(RenderMode)), "render_fps": 2}


def render(mode: str | None, game: Game, view: View, state: StateRecord | None) -> Rendered:
    """Draw what the view shows, or all cards if the state is given."""
    if mode is None:
        warnings.warn("render() does nothing without a render_mode.", stacklevel=4)
        return None
    if game.scene is None:
        raise KortspelError(f"{game.title} cannot be drawn.")
    scene = game.scene(view, state)
    names = [f"player_{seat}" for seat in range(view.num_players)]
    if mode == "rgb_array":
        from kortspel.drawing.picture import as_picture

        return np.array(as_picture(scene, names, nearest=view.seat))
    if mode == "ansi":
        return as_text(scene, names, colour=False)
    text = as_text(scene, names, colour=sys.stdout.isatty())
    print(printable(text, sys.stdout.encoding), end="\n\n")
    return None
