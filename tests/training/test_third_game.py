from helpers import play_out
from kortspel import registry
from kortspel_agents import benchmark
from kortspel_train import train


def test_a_folder_and_a_registry_line_make_a_game_that_trains_and_benchmarks(tmp_path, monkeypatch):
    monkeypatch.setitem(
        registry.GAMES, "high_card", registry.Entry("high_card", "high_card.agents")
    )
    import high_card

    env = high_card.env(3)
    env.reset(seed=0)
    assert len(play_out(env, 0)) == 3

    config = {"game": "High Card", "steps": 40_000, "num_envs": 256, "env": {"num_players": 2}}
    run = train(
        config | {"ppo": {"n_steps": 4, "batch_size": 256}, "evaluation": {"times": 1}}, tmp_path
    )
    for agent in (run.checkpoint, "sensible"):
        assert benchmark("high_card", agent, "random", 2, games=4000).results[0].win_rate > 0.58
