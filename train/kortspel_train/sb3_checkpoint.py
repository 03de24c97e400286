"""A stock Stable-Baselines3 model as a checkpoint, which plays without torch."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import nn

from kortspel.engine.encoders import get_encoder
from kortspel.engine.game import Game
from kortspel.errors import KortspelError
from kortspel.interfaces.config import EnvConfig
from kortspel_agents.adapters.sb3_models import SB3Model
from kortspel_agents.agent import held_out_behind
from kortspel_agents.interfaces.one_seat import OneSeat
from kortspel_agents.networks.kinds import Sb3Mlp, Sb3ReluMlp
from kortspel_agents.networks.layers import MEAN, SCALE, Weights
from kortspel_agents.stored.architectures import architecture_of
from kortspel_agents.stored.checkpoint import Checkpoint, Training
from kortspel_train.ppo.preparation import some_observations

_KINDS = {nn.Tanh: Sb3Mlp.kind, nn.ReLU: Sb3ReluMlp.kind}
_NOT_STOCK = (
    "save takes a model of PPO, MaskablePPO or A2C with MlpPolicy, whose layers are Tanh or ReLU "
    "and of the same widths in actor and critic. Put any other network in a torch module of your "
    "own, and save that."
)


def from_sb3(
    model: Any, game: Game, env_options: Mapping[str, object], steps: int | None
) -> Checkpoint:
    named = env_options.get("encoder")
    agent = SB3Model(model, game, "The model", None if named is None else get_encoder(game, named))
    own: dict[str, object] = {"encoder": agent.encoder, **(agent.own_rules or {})}
    options = own | ({"num_players": agent.own_sizes} if agent.own_sizes else {}) | {**env_options}
    settings = EnvConfig.of(game, options, mixed=True)
    kind, hidden, weights = _network_of(agent)
    architecture = architecture_of(kind, hidden, settings.encoder, {})
    if {name: array.shape for name, array in weights.items()} != architecture.shapes():
        raise KortspelError(_NOT_STOCK)
    if not all(np.isfinite(array).all() for array in weights.values()):
        raise KortspelError("The weights of the model hold NaN or infinity.")
    counted, training = _past_of(agent.model)
    tables = agent.tables
    opponents = tables.lineup.agents if isinstance(tables, OneSeat) else []
    checkpoint = Checkpoint(
        settings.setup.rules,
        settings.sizes if "num_players" in options else (),
        settings.encoder,
        architecture,
        weights,
        counted if steps is None else steps,
        held_out_behind(opponents),
        training if steps is None else Training(seed=training.seed),
    )
    _check_plays_alike(checkpoint, agent)
    return checkpoint


def _network_of(agent: SB3Model) -> tuple[str, list[int], Weights]:
    policy, space = agent.policy, agent.encoder.space
    kind = _KINDS.get(getattr(policy, "activation_fn", object))
    if not (kind and hasattr(policy, "mlp_extractor") and policy.observation_space.shape):
        raise KortspelError(_NOT_STOCK)
    stacks = {
        "actor": nn.Sequential(policy.mlp_extractor.policy_net, policy.action_net),
        "critic": nn.Sequential(policy.mlp_extractor.value_net, policy.value_net),
    }
    linear = {
        name: [each for each in stack.modules() if isinstance(each, nn.Linear)]
        for name, stack in stacks.items()
    }
    weights = {
        f"{name}.{number}.{part}": tensor.numpy(force=True).astype(np.float64)
        for name, layers in linear.items()
        for number, layer in enumerate(layers)
        for part, tensor in layer.state_dict().items()
    }
    mean, deviation = np.zeros(space.shape), np.ones(space.shape)
    bound = min(float(np.abs([space.low, space.high]).max()), 1e9)
    if (normaliser := agent.normaliser) and normaliser.norm_obs:
        mean, bound = normaliser.obs_rms.mean, min(normaliser.clip_obs, 1e9)
        deviation = np.sqrt(normaliser.obs_rms.var + normaliser.epsilon)
    # Our network clips at a fixed bound, so the inputs are scaled to it, and back by the weights.
    weights |= {MEAN: mean, SCALE: Sb3Mlp.bound / bound / deviation}
    for name in stacks:
        weights[f"{name}.0.weight"] *= bound / Sb3Mlp.bound
    hidden = [layer.out_features for layer in linear["actor"][:-1]]
    return kind, hidden, {name: array.astype(np.float32) for name, array in weights.items()}


def _past_of(model: Any) -> tuple[int, Training]:
    """Each call of `learn` counts steps anew by default. So they must agree with its updates."""
    rollout = model.n_steps * model.n_envs if model else 0
    updates = vars(model).get("_n_updates", 0) if model else 0
    if not model or updates * rollout != model.num_timesteps * getattr(model, "n_epochs", 1):
        return 0, Training(ancestry=None)
    return int(model.num_timesteps), Training((), rollout, seed=model.seed)


def _check_plays_alike(checkpoint: Checkpoint, agent: SB3Model) -> None:
    """A subclass, or a features extractor, may compute anything with the same layers."""
    observations, policy = some_observations(checkpoint.settings), agent.policy
    network = checkpoint.architecture.network(checkpoint.weights)
    ours = torch.from_numpy(network.run(network.inputs(observations), False).logits)
    seen = agent.normaliser.normalize_obs(observations) if agent.normaliser else observations
    with torch.no_grad():
        theirs = policy.get_distribution(policy.obs_to_tensor(seen)[0]).distribution.probs
    if not torch.allclose(ours.softmax(dim=1), theirs.cpu().float(), atol=1e-3):
        raise KortspelError(_NOT_STOCK)
