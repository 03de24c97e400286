"""SuperSuit copies an env, and our copies are exact. The example's recipe gives each its deals."""

import runpy

import pytest
import supersuit

from helpers import ROOT
from kortspel import banka_baver


def seeds_of(copies):
    return [copy.par_env.record().seed for copy in copies.vec_envs]


@pytest.mark.filterwarnings("error::kortspel.ForfeitWarning")
def test_the_recipe_gives_each_copy_and_each_seed_its_own_repeatable_games():
    example = runpy.run_path(str(ROOT / "examples/supersuit_self_play.py"))
    game = banka_baver.parallel_env(num_players=2)
    game.reset(seed=0)  # as PettingZoo's tutorial does
    copies = supersuit.concat_vec_envs_v1(supersuit.pettingzoo_env_to_vec_env_v1(game), 8)
    envs = example["SeededAndMasked"](copies)
    envs.reset()
    assert len(set(seeds_of(copies))) == 1

    def games(seed):
        envs.seed(seed)
        found = []
        for _ in range(3):
            envs.reset()
            found += seeds_of(copies)
        return found

    assert games(0) == games(0)
    assert len({*games(0), *games(1)}) == 2 * 3 * 8
