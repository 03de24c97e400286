"""What to write in place of a key that is misspelt, misplaced, or another tool's.

The other tools are RL Zoo, Stable-Baselines3, CleanRL and Hydra, and RLlib and TorchRL in part.
"""

from collections.abc import Mapping

from kortspel import hints
from kortspel.engine.game import Game
from kortspel.errors import KortspelError
from kortspel.interfaces.config import defaults_of
from kortspel.registry import GAMES
from kortspel_train.config.schema import Config, dotted_keys

SYNONYMS: hints.Synonyms = {
    ours: theirs for ours, theirs in hints.SYNONYMS.items() if ours != "workers"
} | {
    "game": "env_id env_name gym_id id task",
    "steps": "n_timesteps total_timesteps num_timesteps timesteps total_steps total_frames",
    "seed": "random_seed",
    "init_from": "trained_agent load_path pretrained_model",
    "device": "cuda gpu use_gpu num_gpus",
    "threads": "num_threads n_threads",
    "optimizer": "optimiser optim optimizer_class",
    "env": "env_kwargs env_config",
    "ppo": "hyperparams hyperparameters algo_kwargs",
    "evaluation": "eval",
    "hidden": "net_arch hidden_size hidden_sizes hidden_dim hidden_layers fcnet_hiddens num_cells",
    "learning_rate": "lr",
    "ent_coef": "entropy_coef entropy_coeff entropy_eps",
    "n_steps": "num_steps nsteps rollout_steps rollout_length rollout_fragment_length",
    "batch_size": "minibatch_size mini_batch_size sgd_minibatch_size",
    "n_epochs": "update_epochs ppo_epochs noptepochs epochs num_epochs num_sgd_iter",
    "gamma": "discount discount_factor",
    "gae_lambda": "lambda lambda_ lam lmbda",
    "clip_range": "clip_coef cliprange clip_param clip_eps clip_epsilon",
    "clip_range_vf": "vf_clip_param",
    "normalize_advantage": "norm_adv",
    "vf_coef": "value_coef value_loss_coef vf_loss_coeff critic_coef",
    "max_grad_norm": "grad_clip",
}
ADVICE: hints.Advice = {
    **hints.ADVICE,
    "A run's length is steps. To cut games short, set env.max_cards in Banka bäver, or fewer "
    "env.tokens in Stop the Bus.": "max_steps",
    "Write the schedule itself: ppo.learning_rate = [start, 0].": "anneal_lr lr_schedule",
    "Give the size of one, as ppo.batch_size.": "num_minibatches nminibatches n_minibatches",
    "A rollout's size is num_envs * ppo.n_steps.": "train_batch_size frames_per_batch",
    "A run's length is steps, counted over all tables.": "num_iterations num_updates",
    "To clip the value loss, give a number as ppo.clip_range_vf.": "clip_vloss",
    "Say how often in a run, as evaluation.times, which saves too.": (
        "eval_freq eval_interval save_freq save_interval checkpoint_freq"
    ),
    "The network is set by network.kind, and network.hidden or network.options.": (
        "policy policy_kwargs activation_fn ortho_init features_extractor_class log_std_init"
    ),
    "Inputs are always standardised, and rewards never: leave it out.": (
        "normalize normalize_kwargs norm_obs norm_reward normalize_obs normalize_reward"
    ),
    "Training takes no wrappers. An env.encoder of your own changes the observations.": (
        "env_wrapper vec_env_wrapper frame_stack wrapper_class wrapper_kwargs vec_env_cls"
    ),
    "All tables run in one process: num_envs says how many.": hints.SYNONYMS["workers"],
    "Give a function as progress, in a call of train().": "callback callbacks",
    "A run's folder, with its logs and agents, is named by --out.": (
        "exp_name run_name log_folder log_dir output_dir save_path tensorboard_log save_model"
    ),
    "Training is always PPO, with discrete actions: leave it out.": (
        "algo use_sde sde_sample_freq buffer_size learning_starts train_freq tau "
        "gradient_steps target_update_interval target_network_frequency train_frequency "
        "exploration_fraction exploration_initial_eps exploration_final_eps use_rms_prop"
    ),
    "Kortspel has no such setting: leave it out.": (
        "track wandb_project_name wandb_entity capture_video upload_model hf_entity verbose "
        "log_interval stats_window_size torch_deterministic deterministic n_eval_envs"
    ),
    "This is for Hydra: let it compose the config, and give the result to train().": (
        "defaults hydra _target_ _self_ _partial_"
    ),
}


def env_keys(game: Game) -> list[str]:
    return [*defaults_of(game), *game.rules()]


def unknown_key(key: str, game: Game) -> str:
    known = [*Config.model_fields, *dotted_keys(), *(f"env.{name}" for name in env_keys(game))]
    section, _, name = key.rpartition(".")
    # Where two keys share a name, the last wins: the user's own section, else [env].
    known.sort(key=lambda each: each.startswith(f"{section}."))
    by_name = {each.rpartition(".")[2]: each for each in known}
    if hint := hints.hint_for(name, by_name, SYNONYMS, ADVICE):
        return f"unknown key. {hint}"
    parts = (each.rpartition(".") for each in known)
    beside = dict.fromkeys(other for its_section, _, other in parts if its_section == section)
    return "unknown key." + (f" Choose from: {', '.join(beside)}." if beside else "")


def missing_game(given: Mapping[str, object]) -> KortspelError:
    choose = f"Name one of {', '.join(GAMES)}."
    for key, value in given.items():
        if isinstance(value, Mapping) and "game" in value:
            return KortspelError(f"{key}.game: misplaced. Put game at the top, before any section.")
        if isinstance(value, Mapping) and "n_timesteps" in value:
            return KortspelError(
                f"{key[:200]}: RL Zoo keeps settings under an env's id. Here they stand at the "
                f"top, beside game, and n_timesteps is steps. {choose}"
            )
        hint = hints.hint_for(key, {name: name for name in Config.model_fields}, SYNONYMS, ADVICE)
        if hint == "Did you mean game?":
            return KortspelError(f"{key[:200]}: unknown key. {hint} {choose}")
    return KortspelError(f"game: missing. {choose}")
