"""A plain PettingZoo loop: a built-in agent in seat 0, and random legal moves in the others."""

import kortspel_agents
from kortspel import stop_the_bus

env = stop_the_bus.env(num_players=3, render_mode="ansi")
agent = kortspel_agents.load("pretrained-v2", game="stop_the_bus", seed=0)
env.reset(seed=0)
print(env.render())

for player in env.agent_iter():
    seen, reward, terminated, truncated, info = env.last()
    if terminated or truncated:
        action = None
    elif player == "player_0":
        action = agent.act(env.view(player))
    else:
        action = env.action_space(player).sample(seen["action_mask"])
    env.step(action)

print(env.result)
