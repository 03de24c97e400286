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
    """How many standard errors a two-sided 95% interval reaches to either side.

    With t = sqrt(n) tan(angle), the density is proportional to cos(angle)^(n - 1). That is smooth
    and bounded, so Gauss-Legendre quadrature integrates it to within rounding.
    """
    nodes, weights = np.polynomial.legendre.leggauss(_QUADRATURE_POINTS)
    scale = math.sqrt(degrees_of_freedom)

    def density(angle: float | NDArray[np.float64]) -> NDArray[np.float64]:
        # The plain power of the cosine would lose digits when there are millions of degrees.
        return np.asarray(np.exp((degrees_of_freedom - 1) / 2 * np.log1p(-(np.sin(angle) ** 2))))

    def area_up_to(angle: float) -> float:
        return angle / 2 * float(weights @ density((nodes + 1) * angle / 2))

    wanted_area = 0.95 * area_up_to(min(math.pi / 2, _TAIL_ENDS_AT / scale))
    angle = 0.0
    for _ in range(_NEWTON_STEPS):
        angle += (wanted_area - area_up_to(angle)) / float(density(angle))
    return scale * math.tan(angle)
