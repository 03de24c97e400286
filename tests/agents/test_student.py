import pytest
from scipy.stats import t

from kortspel_agents.arena.statistics import student_p_value, student_t95


def test_students_t_is_scipys():
    for degrees in [*range(1, 200), *(10**power for power in range(3, 10))]:
        assert student_t95(degrees) == pytest.approx(t.ppf(0.975, degrees), rel=1e-9)


@pytest.mark.parametrize("degrees", [1, 2, 5, 30, 499])
def test_its_p_values_are_scipys(degrees):
    for value in (0, -0.3, 2, 6, 40):
        expected = 2 * t.sf(abs(value), degrees)
        assert student_p_value(value, degrees) == pytest.approx(expected, rel=1e-6, abs=0)
