"""What to write in place of an unknown option or key.

A name from another library is answered by its meaning, since its spelling misleads:
`max_steps` looks like `max_turns`, and `n_timesteps` like `n_steps`.
"""

from collections.abc import Collection, Iterable, Mapping

from kortspel.errors import KortspelError, nearest, shown

_LIKENESS = 0.75  # a slip of the fingers, not just a shared word

# Our name, and what other libraries call the same thing.
Synonyms = Mapping[str, str]
# What to do instead, and the names that have no counterpart here.
Advice = Mapping[str, str]

SYNONYMS: Synonyms = {
    "num_players": "players n_players n_agents num_agents game_num_players",
    "num_envs": "n_envs nenvs n_env num_env num_envs_per_worker num_envs_per_env_runner",
    "games": "n_eval_episodes eval_episodes n_episodes num_episodes episodes n_games num_games",
    "workers": "n_jobs num_workers n_workers num_cpus",
    "encoder": "obs_type observation_type",
    "render_mode": "render",
    "opponents": "opponent",
}
ADVICE: Advice = {
    "To cut games short, set max_cards in Banka bäver, or fewer tokens in Stop the Bus.": (
        "max_cycles max_steps max_episode_steps max_moves time_limit horizon"
    ),
    "Give what it holds as the env's own options.": "env_kwargs env_config",
    "Put wrappers around the env once it is made.": "wrapper_class wrapper_kwargs vec_env_cls",
    "Give the seed to reset().": "seed random_seed",
    "Give it to kortspel_agents.load().": "deterministic",
}


def hint_for(
    word: str, known: Mapping[str, str], synonyms: Synonyms = SYNONYMS, advice: Advice = ADVICE
) -> str | None:
    """One sentence. `known` maps each name that is accepted here to the way it is written."""
    hints = {name: sentence for sentence, names in advice.items() for name in names.split()}
    for ours, theirs in synonyms.items():
        sentence = f"Did you mean {known[ours]}?" if ours in known else f"Kortspel calls it {ours}."
        hints |= dict.fromkeys(theirs.split(), sentence)
    hints |= {name: f"Did you mean {written}?" for name, written in known.items()}
    closest = nearest(word.replace("-", "_"), hints, _LIKENESS)
    return hints[closest] if closest else None


def check_options(what: str, given: Iterable[object], known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            hint = hint_for(str(name), {each: repr(each) for each in known})
            sentences = f"Unknown {what} {shown(name)}.", hint, f"Choose from: {', '.join(known)}."
            raise KortspelError(" ".join(filter(None, sentences)))
