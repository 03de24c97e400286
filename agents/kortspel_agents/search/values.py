"""What playouts have shown of each action."""

import numpy as np

from kortspel.engine.tables import Rows
from kortspel_agents.agent import Actions, Flags, Numbers


class ActionValues:
    """By view and action. All of a view's actions meet the same deals, until they drop out."""

    def __init__(self, shape: tuple[int, ...], spread: float) -> None:
        """`spread` is how far apart two actions' outcomes on one deal usually are."""
        self._spread = spread
        self._deals, self._sums = np.zeros(shape), np.zeros(shape)
        self._products = np.zeros((*shape, shape[1]))

    def add(self, rows: Rows, played: Flags, outcomes: Numbers) -> None:
        """`outcomes` is by view, deal and action, and is 0 for an action that was not played."""
        self._deals[rows] += played * outcomes.shape[1]
        self._sums[rows] += outcomes.sum(axis=1)
        self._products[rows] += outcomes.swapaxes(1, 2) @ outcomes

    @property
    def deals(self) -> Numbers:
        """NaN for an action that was never played, and so is all that follows from it."""
        return np.where(self._deals, self._deals, np.nan)

    @property
    def means(self) -> Numbers:
        return self._sums / self.deals

    @property
    def errors(self) -> Numbers:
        """The standard errors of the means. One deal shows no spread, so it gets the usual."""
        squares = self._products.diagonal(axis1=1, axis2=2) - self._sums * self.means
        variances = np.maximum(squares, 0) / np.maximum(self.deals - 1, 1)
        return np.asarray(
            np.sqrt(np.where(self.deals == 1, self._spread**2, variances) / self.deals)
        )

    def errors_against(self, others: Actions) -> Numbers:
        """Of each mean less that of one other action in each view, paired by deal."""
        each, means = np.arange(len(others)), self.means
        squares = self._products.diagonal(axis1=1, axis2=2)
        squares = squares + squares[each, others, None] - 2 * self._products[each, others]
        squares -= self.deals * (means - means[each, others, None]) ** 2
        # One more deal of the usual spread keeps a few alike from claiming certainty.
        return np.asarray(np.sqrt(np.maximum(squares, 0) + self._spread**2) / self.deals)
