"""Banka bäver a few windows ahead, closed by the critic.

Nothing is private, so dealing the unshown cards anew is exact. The models are weighed as the game
goes, by the choices that each opponent is seen to make.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from kortspel.banka_baver.rules import POUNCE, WAIT
from kortspel.banka_baver.state import BankaView
from kortspel.engine.compiling import inlined
from kortspel.engine.memory import Memories
from kortspel.engine.sets import has
from kortspel.engine.state import MAX_PLAYERS, NOBODY
from kortspel.engine.tables import Rows
from kortspel_agents.agent import Actions, AgentCore, Numbers, Turns
from kortspel_agents.games.banka_baver.windows import (
    WAITED_OR_POUNCED,
    WindowDeterminizations,
    as_asked,
    choices_seen,
)
from kortspel_agents.networks.hidden_states import HiddenStates
from kortspel_agents.networks.sampling import sample_actions
from kortspel_agents.policies.scripted import Scripted
from kortspel_agents.search.determinizations import Determinizations, Seating, Seeds
from kortspel_agents.search.playouts import Beliefs, Search, members
from kortspel_agents.search.sampler import Sampler, even_places

_WINDOWS_AHEAD, _WINDOWS_TAUGHT = 5, 1
_FADING = 0.99  # of the evidence at each window, so that an opponent may change its ways
# The critic judges games between equals best. Against others, the policy often knows better.
_CAUTION_OF_OTHERS = 5.0


@inlined
def _far_enough(view: BankaView, start: BankaView) -> bool:
    return view.cards_laid > start.cards_laid + _WINDOWS_AHEAD or not has(view.playing, start.seat)


@inlined
def _far_enough_to_teach(view: BankaView, start: BankaView) -> bool:
    return view.cards_laid > start.cards_laid + _WINDOWS_TAUGHT or not has(view.playing, start.seat)


class _Blend(AgentCore):
    """Either agent, by lot at each move. It fits an opponent that neither foresees well."""

    def __init__(self, first: AgentCore, second: AgentCore) -> None:
        super().__init__(first.game, f"{first.name} or {second.name}")
        self._first, self._second = first, second

    def probabilities(self, turns: Turns) -> Numbers:
        return (self._first.probabilities(turns) + self._second.probabilities(turns)) / 2

    def choose(self, turns: Turns) -> Actions:
        return sample_actions(self.logits(turns), turns.views.legal, turns.rng_keys)


class _ModelBeliefs(Beliefs):
    def __init__(self, turns: Turns, log_weights: Numbers) -> None:
        """The weights are by view, seat and model."""
        self._turns, self._sampler = turns, Sampler(log_weights)
        self._seats, views = np.arange(log_weights.shape[1]), turns.views
        opponents = members(views.records["playing"] & ~(1 << views.seats), len(self._seats))
        is_other = 1 - np.exp(log_weights[..., 0] - np.logaddexp.reduce(log_weights, axis=2))
        self.caution = _CAUTION_OF_OTHERS ** is_other.mean(axis=1, where=opponents)

    def deal(self, sources: Rows, numbers: Rows, seeds: Seeds) -> tuple[Determinizations, Seating]:
        games = WindowDeterminizations.from_views(self._turns.views, sources)
        games.deal(seeds)
        places = even_places(self._turns.rng_keys[sources, None], self._seats, numbers[:, None])
        return games, self._sampler.draw(sources[:, None], self._seats, places)


class BankaSearch(Search):
    usual_budget, first_stage, growth = 48, 6, 3
    spread, margin, trust = 0.05, 1.1, 0.014
    closes_with_critic = True

    def __init__(self, policy: AgentCore, target: AgentCore | None, budget: int) -> None:
        super().__init__(policy, target, budget)
        self.remembers = target is None
        self._agents = list(dict.fromkeys([*self.models, policy]))
        self._evidence: Memories[HiddenStates] = Memories()

    def other_models(self) -> list[AgentCore]:
        bots = [Scripted(self.policy.game, name) for name in ("counter", "reflex", "random")]
        return [*bots, _Blend(self.policy, bots[0])]

    def beliefs(self, turns: Turns) -> Iterator[tuple[Rows, Beliefs]]:
        yield np.arange(len(turns.views)), _ModelBeliefs(turns, self._weigh_models(turns))

    def _weigh_models(self, turns: Turns) -> Numbers:
        """Log weights by view, seat and model.

        What is remembered of a window is what they will be after each choice that a seat may be
        seen to have made in it.
        """
        views, shape = turns.views, (MAX_PLAYERS, len(self.models), WAITED_OR_POUNCED + 1)
        seats = int(views.records["num_players"].max())
        if not self.remembers:
            return np.zeros((len(views), seats, 1))
        assert views.origin
        states = self._evidence.at(views.origin, lambda: HiddenStates(np.zeros(shape, np.float32)))
        before = np.asarray(states.before(views), np.float32)
        places = np.arange(len(views))[:, None], np.arange(seats)
        evidence = before[*places, :, choices_seen(views)[:, :seats]]

        after = np.zeros_like(before)
        after[:, :seats] = _FADING * evidence[..., None]
        opponents = views.records["playing"] & ~views.records["barred"] & ~(1 << views.seats)
        rows, asked = map(np.ascontiguousarray, members(opponents, seats).nonzero())
        if len(rows):
            foreseen = self.foreseen(Turns(as_asked(views.take(rows), asked), turns.rng_keys[rows]))
            either = foreseen[..., [WAIT]] + foreseen[..., [POUNCE]]
            after[rows, asked] += np.log(np.concatenate([foreseen, either], axis=2))
        states.keep(views, before, after)
        return np.asarray(self.log_priors + evidence)

    def play_out(self, games: Determinizations, first_moves: Actions, seated: Seating) -> None:
        seated[np.arange(len(games)), games.viewers] = self._agents.index(self.policy)
        games.play_on(first_moves, self._agents, seated, _far_enough)

    def play_true_deal(
        self,
        games: Determinizations,
        first_moves: Actions,
        agents: Sequence[AgentCore],
        seated: Seating,
    ) -> int:
        return games.play_on(first_moves, agents, seated, _far_enough_to_teach)

    def outcomes(self, games: Determinizations) -> Numbers:
        """The viewer's share of the cards, and what the critic expects it to gain."""
        each, seats = np.arange(len(games)), int(games.real.records["num_players"].max())
        firsts, look_of = games.distinct(each) or (each, each)
        games, each = games.take(firsts), np.arange(len(firsts))
        playing = members(games.public("playing"), seats)
        is_open = (games.public("to_act") != NOBODY) & playing[each, games.viewers]
        rows, asked = map(np.ascontiguousarray, (playing & is_open[:, None]).nonzero())
        values = np.zeros(playing.shape)
        if len(rows):
            values[rows, asked] = self.policy.values(as_asked(games.views(rows, asked), asked))
        # One seat's gain is another's loss, so what the critic expects for all is its own bias.
        gains = values[each, games.viewers] - values.sum(axis=1) / playing.sum(axis=1)
        return np.asarray(games.shares() + gains)[look_of]
