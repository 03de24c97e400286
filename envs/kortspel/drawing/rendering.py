"""The render modes of every environment."""

import sys
import warnings
from typing import Any

import numpy as np

from kortspel.drawing.text import as_text
from kortspel.engine.view import View
from kortspel.errors import KortspelError

METADATA: dict[str, Any] = {"render_modes": ["ansi", "human", "rgb_array"], "render_fps": 2}


def render(mode: str | None, view: View, state: np.void | None) -> Any:
    """Draw what the view shows, or all cards if the state is given."""
    if mode is None:
        warnings.warn("render() does nothing without a render_mode.", stacklevel=3)
        return None
    game = view._setup.game
    if game.scene is None:
        raise KortspelError(f"{game.title} cannot be drawn.")
    scene = game.scene(view, state)
    names = [f"player_{seat}" for seat in range(view.num_players)]
    if mode == "rgb_array":
        from kortspel.drawing.picture import as_picture

        return np.array(as_picture(scene, names, nearest=view.seat))
    if mode == "ansi":
        return as_text(scene, names, colour=False)
    encoding = sys.stdout.encoding or "utf-8"
    text = as_text(scene, names, colour=sys.stdout.isatty())
    print(text.encode(encoding, "replace").decode(encoding), end="\n\n")
    return None
