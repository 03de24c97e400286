"""Uses every kind of thing that the light distribution offers. check_install.py runs it there."""

import pkgutil
from importlib import import_module
from importlib.util import find_spec

import gymnasium
import pettingzoo

import kortspel
import kortspel_agents

ABSENT = (
    *("torch", "stable_baselines3", "tensorboard", "matplotlib", "scipy", "starlette", "uvicorn"),
    *("kortspel_train", "kortspel_app"),
)
IDS = {"stop_the_bus": "kortspel/StopTheBus-v0", "banka_baver": "kortspel/BankaBaver-v0"}


def import_every_module():
    for package in (kortspel, kortspel_agents):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            if module.name != "kortspel.openspiel":  # which needs its extra
                import_module(module.name)


def play_against_pretrained(game):
    env = gymnasium.make(IDS[game], num_players=2, opponents="pretrained", render_mode="rgb_array")
    _, info = env.reset(seed=0)
    assert env.render().std() > 0
    env.action_space.seed(0)
    terminated = truncated = False
    while not (terminated or truncated):
        action = env.action_space.sample(info["action_mask"])
        _, reward, terminated, truncated, info = env.step(action)
    assert terminated and abs(reward) == 1


def use_the_other_interfaces(game):
    envs = gymnasium.make_vec(IDS[game], num_envs=4, opponents="pretrained")
    _, info = envs.reset(seed=0)
    envs.step(info["action_mask"].argmax(axis=1))

    tables = getattr(kortspel, game).batch(num_tables=4)
    tables.step(tables.reset(seed=0).action_mask.argmax(axis=1))

    env = pettingzoo.make("aec", f"kortspel/{game}-v0", render_mode="ansi")
    env.reset(seed=0)
    env.step(kortspel_agents.load("search:2", game, seed=0).act(env.view(env.agent_selection)))
    assert "player_0" in env.render()
    env.record().save("game.json")
    assert len(kortspel.Record.load("game.json").actions) == 1


def compare_agents(game):
    report = kortspel_agents.benchmark(game, "pretrained", ["random"], games=40, workers=2)
    assert report.results[0].ci95[0] > 1 / report.num_players
    report.save("results.json")
    ratings = kortspel_agents.tournament(game, ["random", "pretrained"], games=40).ratings
    assert ratings[0].agent == "pretrained"


def use_minibus_and_the_text():
    assert kortspel_agents.exploitability("minibus", "pretrained", samples=4).value < 0.5
    env = kortspel.minibus.env()
    env.reset(seed=0)
    view = env.view(env.agent_selection)
    assert view.describe() and view.action_names() and kortspel.minibus.rules_text()


if __name__ == "__main__":
    assert not [name for name in ABSENT if find_spec(name)]
    import_every_module()
    use_minibus_and_the_text()
    for game in IDS:
        play_against_pretrained(game)
        use_the_other_interfaces(game)
        compare_agents(game)
