"""Whether two sets of results agree, allowing for another processor's rounding."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from pydantic import JsonValue

# On one machine a refit is exact. Other BLAS kernels move the conic solver's answers in the sixth digit.
RELATIVE_TOLERANCE = 1e-4
ABSOLUTE_TOLERANCE = 1e-5


@dataclass(frozen=True)
class Difference:
    path: str
    stored: JsonValue
    again: JsonValue

    def __str__(self) -> str:
        if isinstance(self.stored, dict | list) or isinstance(self.again, dict | list):
            return f"{self.path} has another shape in the refit."
        return f"{self.path} is {self.stored}, but the refit gives {self.again}."


def differences(stored: JsonValue, again: JsonValue, path: str = "") -> Iterator[Difference]:
    """Every stored value that a refit does not give. Fields that a later release adds are no difference."""
    if isinstance(stored, dict) and isinstance(again, dict):
        for key, value in stored.items():
            yield from differences(value, again.get(key), f"{path}.{key}" if path else key)
    elif isinstance(stored, list) and isinstance(again, list) and len(stored) == len(again):
        for index, (old, new) in enumerate(zip(stored, again, strict=True)):
            yield from differences(old, new, f"{path}[{index}]")
    elif not _same(stored, again):
        yield Difference(path, stored, again)


def _same(stored: object, again: object) -> bool:
    if isinstance(stored, float) and isinstance(again, float):
        return math.isclose(stored, again, rel_tol=RELATIVE_TOLERANCE, abs_tol=ABSOLUTE_TOLERANCE)
    return stored == again
