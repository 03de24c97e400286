"""Your own encoder and your own agent. Both work from a view, so neither can see a hidden card.

From this folder the agent also works by name:
    kortspel benchmark stop_the_bus own_encoder_and_agent:PairHunter
"""

import gymnasium
import numpy as np

import kortspel_agents

RANKS = "23456789TJQKA"


class RankCounts:
    """How many cards of each rank are in the hand, and on the table."""

    space = gymnasium.spaces.Box(0, 3, (26,), np.float32)

    def __call__(self, view):
        heaps = view.hand, view.table
        return [sum(card[0] == rank for card in heap) for heap in heaps for rank in RANKS]


class PairHunter:
    """Stops with a pair, or when it has run out of patience."""

    def reset(self, seed):
        self.patience = np.random.default_rng(seed).integers(2, 6)

    def act(self, view):
        def value(swap):
            hand = [*view.hand]
            hand[swap // 3] = view.table[swap % 3]
            ranks = sorted(RANKS.index(card[0]) for card in hand)
            return 3 - len(set(ranks)), ranks[1]

        swap = max(range(9), key=value)
        ready = value(swap)[0] or view.turns >= self.patience * view.num_players
        return swap + 9 if ready and swap + 9 in view.legal_actions else swap


if __name__ == "__main__":
    env = gymnasium.make(
        "kortspel:kortspel/StopTheBus-v0", encoder=RankCounts(), opponents=PairHunter()
    )
    print(env.reset(seed=0)[0])
    for result in kortspel_agents.benchmark("stop_the_bus", PairHunter(), games=200).results:
        print(f"against {result.opponent}: {result.win_rate:.0%}")
