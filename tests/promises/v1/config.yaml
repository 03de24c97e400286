game: stop_the_bus
steps: 512
num_envs: 32
env:
  num_players: [2, 3]
  tokens: 2
opponents:
  fixed: [greedy, random]
  past_share: 0.5
network:
  hidden: [4]
ppo:
  learning_rate: [1e-3, 1e-4]
  n_steps: 8
  batch_size: 128
evaluation:
  times: 1
  games: 8
