"""PPO's loss and its gradient in one compiled pass. Through torch they take some sixty calls."""

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from sb3_contrib.common.maskable.buffers import MaskableRolloutBufferSamples
from torch import Tensor

from kortspel.engine.compiling import kernel
from kortspel.engine.layout import Row
from kortspel.engine.structs import Array

# By the names that Stable-Baselines3 logs them under
FIGURES = ("policy_gradient_loss", "value_loss", "entropy_loss", "approx_kl", "clip_fraction")


class Terms(NamedTuple):
    clip_range: float
    clip_range_vf: float
    ent_coef: float
    vf_coef: float
    normalize_advantage: bool


def gradients(
    logits: Tensor, values: Tensor, batch: MaskableRolloutBufferSamples, terms: Terms
) -> tuple[list[Tensor], dict[str, float]]:
    """Those of the loss with respect to the logits and the values, and what is to be logged."""
    by_logit, by_value = (
        np.array(each.detach().cpu().numpy(), order="C") for each in (logits, values)
    )
    actions, old_values, old_log_chances, advantages, returns, masks = (
        each.cpu().numpy() for each in batch[1:]
    )
    if terms.normalize_advantage and len(advantages) > 1:
        advantages = (advantages - advantages.mean()) / (advantages.std(ddof=1) + np.float32(1e-8))
    sums = np.zeros(len(FIGURES))
    targets = masks, actions.reshape(-1), old_values, old_log_chances, advantages, returns
    _kernel()(by_logit, by_value, *targets, *map(float, terms[:4]), sums)
    figures = dict(zip(FIGURES, (sums / len(values)).tolist(), strict=True))
    figures["loss"] = (
        figures["policy_gradient_loss"]
        + terms.ent_coef * figures["entropy_loss"]
        + terms.vf_coef * figures["value_loss"]
    )
    return [torch.from_numpy(each).to(logits.device) for each in (by_logit, by_value)], figures


@cache
def _kernel() -> Callable[..., None]:
    def differentiate(
        logits: Array[Row],
        values: Row,
        masks: Array[Array[int]],
        actions: Array[int],
        old_values: Row,
        old_log_chances: Row,
        advantages: Row,
        returns: Row,
        clip_range: float,
        clip_range_vf: float,
        ent_coef: float,
        vf_coef: float,
        sums: Array[float],
    ) -> None:
        """Overwrites the logits and the values, each with its gradient."""
        share = 1.0 / len(actions)
        for i in range(len(actions)):
            row, legal, chosen = logits[i], masks[i], actions[i]
            top = row[chosen]
            for action in range(len(row)):
                top = row[action] if legal[action] and row[action] > top else top
            total = weighted = 0.0
            for action in range(len(row)):
                if legal[action] and row[action] > -math.inf:
                    odds = math.exp(row[action] - top)
                    total, weighted = total + odds, weighted + odds * (row[action] - top)
            entropy = math.log(total) - weighted / total
            to_log_chance = top + math.log(total)

            log_ratio = row[chosen] - to_log_chance - old_log_chances[i]
            ratio = math.exp(log_ratio)
            gain = advantages[i] * ratio
            clipped = advantages[i] * min(max(ratio, 1 - clip_range), 1 + clip_range)
            pull = gain if gain <= clipped else 0.0
            for action in range(len(row)):
                slope = -pull if action == chosen else 0.0
                if legal[action] and row[action] > -math.inf:
                    log_chance = np.float32(row[action] - to_log_chance)
                    slope += math.exp(log_chance) * (pull + ent_coef * (log_chance + entropy))
                row[action] = share * slope

            change = float(values[i] - old_values[i])
            error = old_values[i] + min(max(change, -clip_range_vf), clip_range_vf) - returns[i]
            values[i] = share * vf_coef * 2 * error if abs(change) <= clip_range_vf else 0.0

            sums[0] -= min(gain, clipped)
            sums[1] += error * error
            sums[2] -= entropy
            sums[3] += ratio - 1 - log_ratio
            sums[4] += abs(ratio - 1) > clip_range

    return kernel(differentiate)
