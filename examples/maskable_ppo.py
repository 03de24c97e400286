"""Stock MaskablePPO on the Gymnasium env, then benchmarked. Usage: maskable_ppo.py [STEPS]"""

import sys

import gymnasium
from sb3_contrib import MaskablePPO

import kortspel_agents

steps = int(sys.argv[1]) if len(sys.argv) > 1 else 50_000
env = gymnasium.make(
    "kortspel:kortspel/BankaBaver-v0", num_players=2, opponents="reflex", reward="shaped"
)
model = MaskablePPO("MlpPolicy", env, gamma=0.9, learning_rate=1e-3, seed=0).learn(steps)

agent = kortspel_agents.load(model, game="banka_baver", deterministic=True)
for result in kortspel_agents.benchmark("banka_baver", agent, num_players=2, games=100).results:
    print(f"against {result.opponent}: {result.win_rate:.0%}")
