"""Brings what earlier releases stored into today's shape. No other code knows an old shape.

A key that was added with a constant default needs nothing here: its field has that default.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

Stored = dict[str, Any]

# What a run did before its config had these keys.
_CONFIG_AT_FIRST: Stored = {
    "optimizer": "soap",
    "all_seats": False,
    "all_seeing_critic": False,
    "network": {"options": {}},
    "opponents": {"alike_share": 0.0},
    "teacher": {"share": 0.0, "weight": 20.0, "temperature": 0.006, "focus": 0.06},
}


def migrated(kind: str, stored: Stored) -> Stored:
    """A damaged file is left as it is, for its format's checks to say what is wrong."""
    with suppress(KeyError, TypeError, AttributeError, ValueError):
        return stored | _CHANGES[kind](stored)
    return stored


def _results(stored: Stored) -> Stored:
    """An exploiter was known only by the budget among its facts."""
    (result,) = stored["results"]
    facts = stored["agents"][result["agent"]]
    method = "search" if "budget_search" in facts else "ppo" if "budget_steps" in facts else None
    return {"exploit_method": stored.get("exploit_method") or method}


def _score(stored: Stored) -> Stored:
    """A score had a track even if it had met a held-out opponent, or pooled unlike agents."""
    return {"track": None} if stored["met_held_out"] or stored.get("differences") else {}


def _comparison(stored: Stored) -> Stored:
    parts = {part: stored[part].items() for part in ("scores", "baselines")}
    return {part: {name: migrated("score", each) for name, each in parts[part]} for part in parts}


def _config(stored: Stored) -> Stored:
    return {
        key: old | stored.get(key, {}) if isinstance(old, dict) else stored.get(key, old)
        for key, old in _CONFIG_AT_FIRST.items()
    }


def _with_config(stored: Stored) -> Stored:
    return {"config": migrated("config", stored["config"])}


_CHANGES: dict[str, Callable[[Stored], Stored]] = {
    "results": _results,
    "score": _score,
    "comparison": _comparison,
    "config": _config,
    "sweep": _with_config,
    "resume": _with_config,
}
