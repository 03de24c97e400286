"""The functions that `kortspel.minibus` offers."""

from collections.abc import Mapping
from typing import Never

from numpy.typing import ArrayLike

from kortspel.engine.encoders import Encoder, EncoderLike, get_encoder
from kortspel.interfaces import makers
from kortspel.interfaces.aec import CardEnv
from kortspel.interfaces.batch import Batch
from kortspel.interfaces.config import OnIllegal, RenderMode, Reward
from kortspel.minibus.game import GAME
from kortspel.minibus.options import MinibusRules, deck_of
from kortspel.minibus.view import MinibusView
from kortspel.stop_the_bus.hidden import batch_with_hands

_USUAL = MinibusRules()


def env(
    num_players: int = 2,
    *,
    ranks: int = _USUAL.ranks,
    suits: int = _USUAL.suits,
    encoder: EncoderLike[MinibusView] = "features",
    reward: Reward = "win",
    on_illegal: OnIllegal = "forfeit",
    render_mode: RenderMode | None = None,
    **options: Never,
) -> CardEnv[MinibusView]:
    """A PettingZoo AEC environment.

    An observation holds the encoder's `observation` and an `action_mask`. Actions 0 to 8 swap,
    9 to 17 swap and stop, and 18 stops without a swap. The game ends with the first stop.

    Args:
        num_players: Always 2.
        ranks: How many of the highest ranks are in the deck, from 3 to 13.
        suits: How many suits are in it, from 2 to 4. The deck needs ten cards or more.
        encoder: A built-in encoder's name, `module:attribute`, or your own encoder.
        reward: Both "win" and "shaped" pay 1 to the winner and -1 to the loser.
        on_illegal: A masked action either loses the game ("forfeit") or is an error ("raise").
        render_mode: How `render` draws the table.
        **options: Any other name is refused, with a hint.
    """
    return makers.env(GAME, locals())


def batch(
    num_tables: int = 1024,
    *,
    num_players: int = 2,
    threads: int = 1,
    ranks: int = _USUAL.ranks,
    suits: int = _USUAL.suits,
    encoder: EncoderLike[MinibusView] = "features",
    reward: Reward = "win",
    **options: Never,
) -> Batch[MinibusView]:
    """Many tables, stepped by one compiled call. The other options are as in `env`.

    Args:
        num_tables: From 1 to 1,000,000.
        threads: How many threads share a step. The games do not depend on it.
    """
    return makers.batch(GAME, locals())


def encoder(name: str = "features") -> Encoder:
    """A built-in encoder, to call with a view or a batch of views.

    Args:
        name: "features", "cards-v1", "compact", "events", "cards" or "table".
    """
    return Encoder(get_encoder(GAME, name))


def from_view(
    view: MinibusView,
    seed: int | None = None,
    *,
    encoder: EncoderLike[MinibusView] = "features",
    reward: Reward = "win",
    on_illegal: OnIllegal = "forfeit",
    render_mode: RenderMode | None = None,
    **options: Never,
) -> CardEnv[MinibusView]:
    """An AEC environment in mid-game that fits a view. The other options are as in `env`.

    Args:
        view: Gives the position, its past and the rules.
        seed: Deals the hidden cards, and the lot.
    """
    return makers.from_view(GAME, locals())


def batch_from_view(
    view: MinibusView,
    num_tables: int | None = None,
    seed: int | None = None,
    *,
    hands: Mapping[int, ArrayLike] | None = None,
    threads: int = 1,
    encoder: EncoderLike[MinibusView] = "features",
    reward: Reward = "win",
    **options: Never,
) -> Batch[MinibusView]:
    """Many tables that fit a view, ready to step. The other options are as in `batch`.

    Args:
        view: Gives the position, its past and the rules.
        num_tables: By default one for each row of `hands`, or else 1,024.
        seed: Deals the hidden cards, evenly among those that fit, and the lot.
        hands: For any seats, an array with a row of three cards for each table, as names or as
            numbers in card order. A row that does not fit the view is refused.
    """
    return batch_with_hands(GAME, lambda seen: deck_of(seen.rules), locals())


def rules_text(**rule_options: object) -> str:
    """The rules in plain paragraphs, to go before `view.describe()` in a prompt.

    Args:
        **rule_options: As `env` takes them. For those of a view, give `**view.rules`.
    """
    return makers.rules_text(GAME, rule_options)
