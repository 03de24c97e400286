"""Random decisions over all options and table sizes. Run with NUMBA_BOUNDSCHECK=1."""

import sys

import numpy as np

import kortspel

TABLES = 512


def random_rules(game, players, rng):
    def one(*choices):
        return choices[rng.integers(len(choices))]

    if game == "stop_the_bus":
        return {
            "tokens": one(1, 2, 3, 9),
            "stand_pat": one(False, True),
            "max_turns": one(1, 2, 20),
        }
    return {
        "reaction_ms": one(0, 350, rng.uniform(0, 60_000, players)),
        "pounce": one(False, True, True),
        "early_rate": one(0, 0.05, 0.5, 1),
        "early_penalty": one("turn", "card"),
        "max_cards": one(1, 30, 10_000, 10_000),
    }


def check_bus(states, players):
    seen = states["seen"]
    still_in = seen["tokens"][:, :players] > 0
    assert (seen["tokens"] >= 0).all()
    assert (seen["playing"] == (still_in << np.arange(players)).sum(axis=1)).all()
    held = (1 << states["hands"][:, :players].astype(np.int64)).sum(axis=2) * still_in
    dealt = np.bitwise_or.reduce(held, axis=1) | (1 << seen["table"].astype(np.int64)).sum(axis=1)
    assert (np.bitwise_count(dealt) == 3 + 3 * still_in.sum(axis=1)).all()
    assert not (seen["known"][:, :players] * still_in & ~held).any()


def check_banka(states, players):
    seen = states["seen"]
    assert (seen["size"] >= 0).all()
    assert (seen["size"].sum(axis=1) == 52).all()
    assert (seen["shown"].sum(axis=1) + seen["unshown"] == 2**52 - 1).all()
    assert (np.bitwise_count(seen["shown"]) <= seen["size"]).all()
    assert (
        seen["holding"] == ((seen["size"][:, :players] > 0) << np.arange(players)).sum(axis=1)
    ).all()
    assert not (seen["holding"] & (seen["barred"] | ~seen["playing"])).any()
    assert ((seen["face"] == states["deck"]) | (seen["face"] == 52)).all()


def soak(game, decisions):
    rng, made = np.random.default_rng(0), 0
    package, check = getattr(kortspel, game), check_bus if game == "stop_the_bus" else check_banka
    for number in range(60):
        players, reward = 2 + number % 15, ["win", "shaped"][number % 2]
        tables = package.batch(
            TABLES, num_players=players, reward=reward, **random_rules(game, players, rng)
        )
        step, returns = tables.reset(seed=number), np.zeros((TABLES, players))
        patience = rng.choice([0, 0.5, 0.9], TABLES)  # patient tables have long rounds and piles
        for count in range(-(-decisions // 60 // TABLES)):
            actions = (
                (1 + rng.random(step.action_mask.shape, np.float32)) * step.action_mask
            ).argmax(1)
            step = tables.step(np.where(rng.random(TABLES) < patience, 0, actions))
            made += TABLES
            assert (
                tables.observation_space.low[0]
                <= step.observation.min()
                <= step.observation.max()
                <= 1
            )
            returns += step.rewards
            won = step.winner[step.terminated, None] == np.arange(players)
            assert np.allclose(
                returns[step.terminated], np.where(won, 1, -1 / (players - 1)), atol=1e-4
            )
            returns[step.terminated | step.truncated] = 0
            check(tables._tables.states, players)
            if count % 100 == 0:
                assert 0 <= tables.state().min() <= tables.state().max() <= 1
    return made


if __name__ == "__main__":
    print(soak(sys.argv[1], int(float(sys.argv[2]))))
