"""The base of the records that features and network inputs travel in."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Self, get_args, get_type_hints

import numpy as np


class UpTo(int):
    """The length of an axis that may also be shorter."""


@dataclass(frozen=True, eq=False)
class Rows:
    """Arrays with a row for each track or spectrum. A field's annotation gives a row's shape."""

    def __post_init__(self) -> None:
        for name, shape in self.shapes().items():
            found, wanted = getattr(self, name).shape, (len(self), *shape)
            fits = found == wanted or (
                len(found) == len(wanted)
                and all(
                    size <= limit if isinstance(limit, UpTo) else size == limit
                    for size, limit in zip(found, wanted, strict=True)
                )
            )
            if not fits:
                raise ValueError(f"{type(self).__name__}.{name} has shape {found}, not {wanted}")

    @classmethod
    @cache
    def shapes(cls) -> dict[str, tuple[int, ...]]:
        hints = get_type_hints(cls, include_extras=True)
        return {name: get_args(hint)[1:] for name, hint in hints.items()}

    @classmethod
    def zeros(cls, count: int = 0) -> Self:
        return cls(**{name: np.zeros((count, *s), np.float32) for name, s in cls.shapes().items()})

    @classmethod
    def one(cls, **values: object) -> Self:
        return cls(**{name: np.asarray(value)[None] for name, value in values.items()})

    @classmethod
    def joined(cls, parts: Sequence["Rows"]) -> Self:
        filled = [part.arrays() for part in parts if len(part)]
        if not filled:
            return cls.zeros()
        return cls(**{name: np.concatenate([part[name] for part in filled]) for name in filled[0]})

    def arrays(self) -> dict[str, np.ndarray]:
        return dict(vars(self))

    def astype(self, dtype: type[np.floating]) -> Self:
        return type(self)(**{name: array.astype(dtype) for name, array in vars(self).items()})

    def __len__(self) -> int:
        return len(next(iter(vars(self).values())))

    def __getitem__(self, rows: slice | np.ndarray) -> Self:
        return type(self)(**{name: array[rows] for name, array in vars(self).items()})
