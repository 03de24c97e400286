"""What Kortspel raises, the checks that raise it, and the hints in its messages.

A name from another library is answered by its meaning, since its spelling misleads:
`max_steps` looks like `max_turns`, and `n_timesteps` like `n_steps`.
"""

import difflib
import numbers
import reprlib
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TypeGuard

import numpy as np

MAX_SEED = 2**64 - 1
_LINES_QUOTED, _CHARACTERS_QUOTED = 3, 400


class KortspelError(ValueError):
    """A mistake in what Kortspel was given. The message names the cause."""


class ForfeitWarning(UserWarning):
    """A masked action was played, and ended the game."""


@contextmanager
def error_prefix(subject: object) -> Iterator[None]:
    """Start any error's message with the file or key that it is about."""
    try:
        yield
    except KortspelError as error:
        raise KortspelError(f"{subject}: {error}") from error.__cause__


def short_repr(value: object) -> str:
    """A user's value for a message, cut short if it is long."""
    short = reprlib.Repr()
    short.maxstring = short.maxother = 80
    try:
        return short.repr(value)
    except ValueError:  # Python refuses to print integers of thousands of digits
        return "a huge number"


def quoted(error: BaseException) -> str:
    """An error's message, or only its start if it is another library's and long."""
    message = str(error).strip()
    start = "\n".join(message.splitlines()[:_LINES_QUOTED])[:_CHARACTERS_QUOTED]
    return message if isinstance(error, KortspelError) or start == message else f"{start} ..."


def nearest(word: object, known: Iterable[str], likeness: float = 0.6) -> str | None:
    if not isinstance(word, str):
        return None
    return next(iter(difflib.get_close_matches(word[:80].lower(), list(known), 1, likeness)), None)


def unknown(what: str, word: object, known: Collection[str]) -> KortspelError:
    guess = nearest(word, known)
    hint = f"Did you mean {guess!r}? " if guess else ""
    return KortspelError(
        f"Unknown {what} {short_repr(word)}. {hint}Choose from: {', '.join(known)}."
    )


def whole_number(name: str, value: object, low: int, high: int) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise KortspelError(f"{name} must be a whole number, not {short_repr(value)}.")
    if not low <= int(value) <= high:
        raise KortspelError(f"{name} must be from {low:,} to {high:,}, not {short_repr(value)}.")
    return int(value)


def real_number(name: str, value: object, low: float, high: float) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise KortspelError(f"{name} must be a number, not {short_repr(value)}.")
    if value < low or not value <= high:
        raise KortspelError(f"{name} must be from {low:,} to {high:,}, not {short_repr(value)}.")
    return float(value)


def true_or_false(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise KortspelError(f"{name} must be true or false, not {short_repr(value)}.")
    return bool(value)


def one_of(name: str, value: object, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise unknown(name, value, choices)
    return value


def is_list(value: object) -> TypeGuard[Sequence[object]]:
    """Whether it is any sequence but text: a tuple, a range, an array, or a list from Hydra."""
    if isinstance(value, np.ndarray):
        return value.ndim > 0
    return isinstance(value, Sequence) and not isinstance(value, str | bytes | bytearray)


def listed(name: str, value: object, length: int | None = None) -> list[object]:
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if not is_list(value):
        raise KortspelError(f"{name} must be a list, not {short_repr(value)}.")
    if length is not None and len(value) != length:
        raise KortspelError(f"{name} must have {length} entries, not {len(value)}.")
    return list(value)


def checked_seed(seed: object) -> int:
    """The seed, or a fresh one for None."""
    if seed is None:
        return int(np.random.default_rng().integers(2**53))
    return whole_number("seed", seed, 0, MAX_SEED)


_LIKENESS = 0.75  # a slip of the fingers, not just a shared word

# Our name, and what other libraries call the same thing.
Synonyms = Mapping[str, str]
# What to do instead, and the names that have no counterpart here.
Advice = Mapping[str, str]

SYNONYMS: Synonyms = {
    "num_players": "players n_players n_agents num_agents game_num_players",
    "num_envs": "n_envs nenvs n_env num_env num_envs_per_worker num_envs_per_env_runner",
    "games": "n_eval_episodes eval_episodes n_episodes num_episodes episodes n_games num_games",
    "workers": "n_jobs num_workers n_workers num_cpus",
    "encoder": "obs_type observation_type",
    "render_mode": "render",
    "opponents": "opponent",
}
ADVICE: Advice = {
    "To cut games short, set max_cards in Banka bäver, or fewer tokens in Stop the Bus.": (
        "max_cycles max_steps max_episode_steps max_moves time_limit horizon"
    ),
    "Give what it holds as the env's own options.": "env_kwargs env_config",
    "Put wrappers around the env once it is made.": "wrapper_class wrapper_kwargs vec_env_cls",
    "Give the seed to reset().": "seed random_seed",
    "Give it to kortspel_agents.load().": "deterministic",
}


def hint_for(
    word: str, known: Mapping[str, str], synonyms: Synonyms = SYNONYMS, advice: Advice = ADVICE
) -> str | None:
    """A sentence of advice. `known` maps each accepted name to the way it is written."""
    hints = {name: sentence for sentence, names in advice.items() for name in names.split()}
    for ours, theirs in synonyms.items():
        sentence = f"Did you mean {known[ours]}?" if ours in known else f"Kortspel calls it {ours}."
        hints |= dict.fromkeys(theirs.split(), sentence)
    hints |= {name: f"Did you mean {written}?" for name, written in known.items()}
    closest = nearest(word.replace("-", "_"), hints, _LIKENESS)
    return hints[closest] if closest else None


def check_options(what: str, given: Iterable[object], known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            hint = hint_for(str(name), {each: repr(each) for each in known})
            sentences = (
                f"Unknown {what} {short_repr(name)}.",
                hint,
                f"Choose from: {', '.join(known)}.",
            )
            raise KortspelError(" ".join(filter(None, sentences)))
