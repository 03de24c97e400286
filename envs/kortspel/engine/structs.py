"""Records that are declared once, as a class, for the type checker, the compiler and Python.

Compiled code gets the NumPy dtype that is derived from the class. Python gets an instance of the
class, whose attributes read and write the same bytes as plain numbers.
"""

import struct
from collections.abc import Callable, Iterator, Sequence
from typing import (
    Annotated,
    ClassVar,
    Generic,
    Protocol,
    SupportsIndex,
    TypeVar,
    get_args,
    get_origin,
    get_type_hints,
)

import numpy as np
from numpy.typing import NDArray

Item = TypeVar("Item")


class Array(Protocol[Item]):
    """An array of fixed length. As a field, it is written `Annotated[Array[Int8], 3]`."""

    def __len__(self) -> int: ...
    def __getitem__(self, index: SupportsIndex, /) -> Item: ...
    def __setitem__(self, index: SupportsIndex, value: Item, /) -> None: ...
    def __iter__(self) -> Iterator[Item]: ...


Flag = Annotated[bool, np.bool_]
Int8 = Annotated[int, np.int8]
Int32 = Annotated[int, np.int32]
Int64 = Annotated[int, np.int64]
UInt64 = Annotated[int, np.uint64]
Float32 = Annotated[float, np.float32]
Float64 = Annotated[float, np.float64]

_Reader = Callable[[memoryview], object]
_STRUCTS: dict[np.dtype[np.generic], type["Struct"]] = {}


class Struct:
    """A record. Each annotation of a subclass is a number, an `Array` or another `Struct`."""

    dtype: ClassVar[np.dtype[np.void]]

    def __init__(self, memory: memoryview) -> None:
        self._memory = memory

    def __init_subclass__(cls) -> None:
        hints = get_type_hints(cls, include_extras=True)
        del hints["dtype"]
        # Small fields come first, so that those in constant use share a few cache lines.
        names = sorted(hints, key=lambda name: _dtype_of(hints[name]).itemsize)
        cls.dtype = np.dtype([(name, _dtype_of(hints[name])) for name in names], align=True)
        _STRUCTS[cls.dtype] = cls
        for name, (_, offset, *_) in (cls.dtype.fields or {}).items():
            setattr(cls, name, cls._attribute(cls.dtype[name], offset))

    @staticmethod
    def _attribute(dtype: np.dtype[np.generic], offset: int) -> property:
        if dtype.kind == "V":
            read, end = _reader(dtype), offset + dtype.itemsize
            return property(lambda self: read(self._memory[offset:end]))
        number = struct.Struct(dtype.char)
        return property(
            lambda self: number.unpack_from(self._memory, offset)[0],
            lambda self, value: number.pack_into(self._memory, offset, value),
        )

    def __bytes__(self) -> bytes:
        return bytes(self._memory)

    def copy_from(self, other: "Struct") -> None:
        self._memory[:] = bytes(other)


def _dtype_of(hint: object) -> np.dtype[np.generic]:
    if isinstance(hint, type) and issubclass(hint, Struct):
        return hint.dtype
    python_type, detail = get_args(hint)
    if get_origin(python_type) is not Array:
        scalar: type[np.generic] = detail
        return np.dtype(scalar)
    item = _dtype_of(get_args(python_type)[0])
    return np.dtype((item.base, (detail, *item.shape)))


def _reader(dtype: np.dtype[np.generic]) -> _Reader:
    if dtype.names:
        return _STRUCTS[dtype]
    if len(dtype.shape) == 1:
        return lambda memory: np.frombuffer(memory, dtype.base).data
    row = np.dtype((dtype.base, dtype.shape[1:]))
    read, size = _reader(row), row.itemsize
    return lambda memory: [read(memory[at : at + size]) for at in range(0, len(memory), size)]


AnyStruct = TypeVar("AnyStruct", bound=Struct)


class Structs(Generic[AnyStruct]):
    """A NumPy array of records, whose items Python reads as instances of their class."""

    def __init__(self, kind: type[AnyStruct], records: NDArray[np.void]) -> None:
        self._kind, self._size = kind, kind.dtype.itemsize
        self._memory = records.view(np.uint8).data

    def __len__(self) -> int:
        return len(self._memory) // self._size

    def __getitem__(self, index: SupportsIndex) -> AnyStruct:
        start = range(0, len(self._memory), self._size)[index]
        return self._kind(self._memory[start : start + self._size])


def for_python(argument: object) -> object:
    """An array of records as `Structs`. Anything else stays as it is."""
    if isinstance(argument, np.ndarray) and argument.dtype.names:
        return Structs(_STRUCTS[argument.dtype], argument)
    return argument


def fill(array: Array[Item], values: Sequence[Item]) -> None:
    """From Python, set the first items of an array field."""
    for index, value in enumerate(values):
        array[index] = value
