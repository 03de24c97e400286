"""A config goes one way, a file for each step: reading, merging, checking, resolving."""

from collections.abc import Mapping

from kortspel import files
from kortspel.errors import about
from kortspel_train.config.checking import CheckedConfig, check
from kortspel_train.config.dependencies import AgentLoader
from kortspel_train.config.merging import merge_layers
from kortspel_train.config.reading import ConfigSource, read_config, read_overrides
from kortspel_train.config.resolving import ResolvedConfig, resolve_config
from kortspel_train.config.trees import flattened


def load_config(
    config: files.PathLike | Mapping[str, object], overrides: Mapping[str, object] | None = None
) -> ResolvedConfig:
    return resolve_config(check_config(read_config(config), overrides), AgentLoader())


def check_config(source: ConfigSource, overrides: Mapping[str, object] | None) -> CheckedConfig:
    """The steps that load no agent. A run that carries on picks its folder before the last."""
    origin = f"{source.path or 'config'}{' with its overrides' if overrides else ''}"
    with about(origin):
        changes = read_overrides(overrides or {})
        merged = merge_layers(source, changes)
        config = check(merged, source.lines_without(changes))
    own_keys = flattened(source.tree).keys() | flattened(changes).keys()
    return CheckedConfig(source.name or config.game, origin, config, frozenset(own_keys))
