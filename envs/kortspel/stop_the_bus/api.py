"""The functions that `kortspel.stop_the_bus` offers."""

from collections.abc import Mapping
from typing import Never

from numpy.typing import ArrayLike

from kortspel.cards import ALL_CARDS
from kortspel.engine.encoders import Encoder, EncoderLike, get_encoder
from kortspel.interfaces import makers
from kortspel.interfaces.aec import CardEnv
from kortspel.interfaces.batch import Batch
from kortspel.interfaces.config import OnIllegal, RenderMode, Reward
from kortspel.stop_the_bus.game import GAME
from kortspel.stop_the_bus.hidden import batch_with_hands
from kortspel.stop_the_bus.options import StopTheBusRules
from kortspel.stop_the_bus.view import StopTheBusView

_USUAL = StopTheBusRules()


def env(
    num_players: int = 4,
    *,
    tokens: int = _USUAL.tokens,
    stand_pat: bool = _USUAL.stand_pat,
    max_turns: int = _USUAL.max_turns,
    encoder: EncoderLike[StopTheBusView] = "features",
    reward: Reward = "win",
    on_illegal: OnIllegal = "forfeit",
    render_mode: RenderMode | None = None,
    **options: Never,
) -> CardEnv[StopTheBusView]:
    """A PettingZoo AEC environment.

    An observation holds the encoder's `observation` and an `action_mask`. Actions 0 to 8 swap,
    9 to 17 swap and stop, and 18 keeps the hand. The game ends when one player has tokens left.

    Args:
        num_players: From 2 to 16.
        tokens: The tokens that each player starts with.
        stand_pat: Whether the last swap, after a stop, may be declined.
        max_turns: How many turns each player gets before a round ends without a stop.
        encoder: A built-in encoder's name, `module:attribute`, or your own encoder.
        reward: "win" pays at going out and at the end, and "shaped" as the tokens move.
        on_illegal: A masked action either loses the game ("forfeit") or is an error ("raise").
        render_mode: How `render` draws the table.
        **options: Any other name is refused, with a hint.
    """
    return makers.env(GAME, locals())


def batch(
    num_tables: int = 1024,
    *,
    num_players: int = 4,
    threads: int = 1,
    tokens: int = _USUAL.tokens,
    stand_pat: bool = _USUAL.stand_pat,
    max_turns: int = _USUAL.max_turns,
    encoder: EncoderLike[StopTheBusView] = "features",
    reward: Reward = "win",
    **options: Never,
) -> Batch[StopTheBusView]:
    """Many tables, stepped by one compiled call. The other options are as in `env`.

    Args:
        num_tables: From 1 to 1,000,000.
        threads: How many threads share a step. The games do not depend on it.
    """
    return makers.batch(GAME, locals())


def encoder(name: str = "features") -> Encoder:
    """A built-in encoder, to call with a view or a batch of views.

    Args:
        name: "features", "features-v1", "features-v2", "cards-v1", "compact",
            "events", "cards" or "table".
    """
    return Encoder(get_encoder(GAME, name))


def from_view(
    view: StopTheBusView,
    seed: int | None = None,
    *,
    encoder: EncoderLike[StopTheBusView] = "features",
    reward: Reward = "win",
    on_illegal: OnIllegal = "forfeit",
    render_mode: RenderMode | None = None,
    **options: Never,
) -> CardEnv[StopTheBusView]:
    """An AEC environment in mid-game that fits a view. The other options are as in `env`.

    Args:
        view: Gives the position, its past and the rules.
        seed: Deals the hidden cards, and all later rounds.
    """
    return makers.from_view(GAME, locals())


def batch_from_view(
    view: StopTheBusView,
    num_tables: int | None = None,
    seed: int | None = None,
    *,
    hands: Mapping[int, ArrayLike] | None = None,
    threads: int = 1,
    encoder: EncoderLike[StopTheBusView] = "features",
    reward: Reward = "win",
    **options: Never,
) -> Batch[StopTheBusView]:
    """Many tables that fit a view, ready to step. The other options are as in `batch`.

    Args:
        view: Gives the position, its past and the rules.
        num_tables: By default one for each row of `hands`, or else 1,024.
        seed: Deals the hidden cards, evenly among those that fit, and all later rounds.
        hands: For any seats, an array with a row of three cards for each table, as names or as
            numbers in card order. A row that does not fit the view is refused.
    """
    return batch_with_hands(GAME, lambda _: ALL_CARDS, locals())


def rules_text(**rule_options: object) -> str:
    """The rules in plain paragraphs, to go before `view.describe()` in a prompt.

    Args:
        **rule_options: As `env` takes them. For those of a view, give `**view.rules`.
    """
    return makers.rules_text(GAME, rule_options)
