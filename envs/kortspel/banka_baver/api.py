"""The functions that `kortspel.banka_baver` offers."""

from collections.abc import Sequence
from typing import Literal, Never

from kortspel.banka_baver.game import GAME
from kortspel.banka_baver.options import BankaBaverRules
from kortspel.banka_baver.view import BankaBaverView
from kortspel.engine.encoders import Encoder, EncoderLike, get_encoder
from kortspel.interfaces import makers
from kortspel.interfaces.aec import CardEnv
from kortspel.interfaces.batch import Batch
from kortspel.interfaces.config import OnIllegal, RenderMode, Reward
from kortspel.interfaces.parallel import ParallelCardEnv

_USUAL = BankaBaverRules()


def env(
    num_players: int = 4,
    *,
    reaction_ms: float | Sequence[float] = _USUAL.reaction_ms,
    pounce: bool = _USUAL.pounce,
    early_rate: float = _USUAL.early_rate,
    early_penalty: Literal["turn", "card"] = "turn",
    max_cards: int = _USUAL.max_cards,
    encoder: EncoderLike[BankaBaverView] = "features",
    reward: Reward = "win",
    on_illegal: OnIllegal = "forfeit",
    render_mode: RenderMode | None = None,
    **options: Never,
) -> CardEnv[BankaBaverView]:
    """A PettingZoo AEC environment.

    An observation holds the encoder's `observation` and an `action_mask`. The actions are 0 to
    wait, 1 to slap and 2 to pounce. The game ends when one player has all the cards.

    Args:
        num_players: From 2 to 16.
        reaction_ms: The players' reaction time. Give one number, or one for each seat.
        pounce: Whether the next card may be slapped blind.
        early_rate: The chance that a pounce lands before its card.
        early_penalty: What an early pounce costs.
        max_cards: How many cards may be laid before the game is truncated.
        encoder: A built-in encoder's name, `module:attribute`, or your own encoder.
        reward: "win" pays at going out and at the end, and "shaped" as the cards move.
        on_illegal: A masked action either loses the game ("forfeit") or is an error ("raise").
        render_mode: How `render` draws the table.
        **options: Any other name is refused, with a hint.
    """
    return makers.env(GAME, locals())


def parallel_env(
    num_players: int = 4,
    *,
    reaction_ms: float | Sequence[float] = _USUAL.reaction_ms,
    pounce: bool = _USUAL.pounce,
    early_rate: float = _USUAL.early_rate,
    early_penalty: Literal["turn", "card"] = "turn",
    max_cards: int = _USUAL.max_cards,
    encoder: EncoderLike[BankaBaverView] = "features",
    reward: Reward = "win",
    on_illegal: OnIllegal = "forfeit",
    render_mode: RenderMode | None = None,
    **options: Never,
) -> ParallelCardEnv[BankaBaverView]:
    """A PettingZoo Parallel environment, in which a step is a window. Options are as in `env`."""
    return makers.parallel_env(GAME, locals())


def batch(
    num_tables: int = 1024,
    *,
    num_players: int = 4,
    threads: int = 1,
    reaction_ms: float | Sequence[float] = _USUAL.reaction_ms,
    pounce: bool = _USUAL.pounce,
    early_rate: float = _USUAL.early_rate,
    early_penalty: Literal["turn", "card"] = "turn",
    max_cards: int = _USUAL.max_cards,
    encoder: EncoderLike[BankaBaverView] = "features",
    reward: Reward = "win",
    **options: Never,
) -> Batch[BankaBaverView]:
    """Many tables, stepped by one compiled call. The other options are as in `env`.

    Args:
        num_tables: From 1 to 1,000,000.
        threads: How many threads share a step. The games do not depend on it.
    """
    return makers.batch(GAME, locals())


def encoder(name: str = "features") -> Encoder:
    """A built-in encoder, to call with a view or a batch of views.

    Args:
        name: "features", "features-v1", "cards-v1", "compact",
            "events", "cards" or "table".
    """
    return Encoder(get_encoder(GAME, name))


def from_view(
    view: BankaBaverView,
    seed: int | None = None,
    *,
    encoder: EncoderLike[BankaBaverView] = "features",
    reward: Reward = "win",
    on_illegal: OnIllegal = "forfeit",
    render_mode: RenderMode | None = None,
    **options: Never,
) -> CardEnv[BankaBaverView]:
    """An AEC environment in mid-game that fits a view. The other options are as in `env`.

    Args:
        view: Gives the position, its past and the rules.
        seed: Deals the hidden cards, and draws all later races.
    """
    return makers.from_view(GAME, locals())


def batch_from_view(
    view: BankaBaverView,
    num_tables: int = 1024,
    seed: int | None = None,
    *,
    threads: int = 1,
    encoder: EncoderLike[BankaBaverView] = "features",
    reward: Reward = "win",
    **options: Never,
) -> Batch[BankaBaverView]:
    """Many tables that fit a view, ready to step. The other options are as in `batch`.

    Args:
        view: Gives the position, its past and the rules.
        num_tables: From 1 to 1,000,000.
        seed: Deals the hidden cards, evenly among those that fit, and draws all later races.
    """
    config = makers.config_around(GAME, view, {"encoder": encoder, "reward": reward, **options})
    return makers.batch_around(
        config, view, num_tables, threads, lambda tables: tables.resample(seed)
    )


def rules_text(**rule_options: object) -> str:
    """The rules in plain paragraphs, to go before `view.describe()` in a prompt.

    Args:
        **rule_options: As `env` takes them. For those of a view, give `**view.rules`.
    """
    return makers.rules_text(GAME, rule_options)
