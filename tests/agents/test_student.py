import pytest
from scipy.stats import t

from kortspel_agents.arena.student import student_t95


def test_students_t_is_scipys():
    for degrees in [*range(1, 200), *(10**power for power in range(3, 10))]:
        assert student_t95(degrees) == pytest.approx(t.ppf(0.975, degrees), rel=1e-9)
