"""Student's t. SciPy has it too, but would make the light install 140 MB larger."""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

_QUADRATURE_POINTS = 64
_NEWTON_STEPS = 12
_TAIL_ENDS_AT = 12  # standard deviations


@lru_cache
def student_t95(degrees_of_freedom: int) -> float:
    """How many standard errors a two-sided 95% interval reaches to either side."""
    wanted_area, angle = 0.95 * _area_beyond(0, degrees_of_freedom), 0.0
    for _ in range(_NEWTON_STEPS):
        missing = wanted_area - _area(0, angle, degrees_of_freedom)
        angle += missing / float(_density(angle, degrees_of_freedom))
    return math.sqrt(degrees_of_freedom) * math.tan(angle)


def student_p_value(t: float, degrees_of_freedom: int) -> float:
    """The chance of a value as far from 0 as `t`, to either side."""
    angle = math.atan(abs(t) / math.sqrt(degrees_of_freedom))
    return _area_beyond(angle, degrees_of_freedom) / _area_beyond(0, degrees_of_freedom)


def _density(angle: float | NDArray[np.float64], degrees_of_freedom: int) -> NDArray[np.float64]:
    """With t = sqrt(n) tan(angle), the density is proportional to cos(angle)^(n - 1)."""
    # The plain power of the cosine would lose digits when there are millions of degrees.
    return np.asarray(np.exp((1 - degrees_of_freedom) / 2 * np.log1p(np.tan(angle) ** 2)))


def _area(start: float, end: float, degrees_of_freedom: int) -> float:
    """The density is smooth and bounded, so Gauss-Legendre quadrature is exact to rounding."""
    nodes, weights = _quadrature()
    half = (end - start) / 2
    return half * float(weights @ _density(start + (nodes + 1) * half, degrees_of_freedom))


def _area_beyond(angle: float, degrees_of_freedom: int) -> float:
    end = min(math.pi / 2, angle + _TAIL_ENDS_AT / math.sqrt(degrees_of_freedom))
    return _area(angle, end, degrees_of_freedom)


@lru_cache
def _quadrature() -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    return np.polynomial.legendre.leggauss(_QUADRATURE_POINTS)
