"""Rule options, as every game declares them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Self, TypeVar

Value = TypeVar("Value")


def option(default: Value, meaning: str) -> Value:
    return field(default=default, metadata={"meaning": meaning})


@dataclass(frozen=True, eq=False)
class RuleOptions(Mapping[str, Any]):
    """A game's rule options, read by key or as attributes."""

    def checked(self, num_players: int) -> Self:
        """The same options in their plain types, or an error that names the bad one."""
        return self

    def __getitem__(self, name: str) -> Any:
        if name not in self.__dataclass_fields__:
            raise KeyError(name)
        return getattr(self, name)

    def __iter__(self) -> Iterator[str]:
        return (each.name for each in fields(self))

    def __len__(self) -> int:
        return len(fields(self))

    def __hash__(self) -> int:
        return hash(tuple(self.values()))
