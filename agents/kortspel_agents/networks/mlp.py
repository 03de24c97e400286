"""An actor and a critic, side by side."""

from kortspel_agents.networks.architecture import Layered, Outputs, head
from kortspel_agents.networks.layers import Array, Layers


class Mlp(Layered):
    kind = "mlp"

    def widths(self) -> dict[str, tuple[int, ...]]:
        return {
            "actor": (self.inputs, *self.hidden, self.actions),
            "critic": (self.inputs, *self.hidden, 1),
        }

    def run(self, layers: Layers[Array], inputs: Array, with_critic: bool) -> Outputs[Array]:
        logits = head(layers, "actor", len(self.hidden), inputs)
        values = head(layers, "critic", len(self.hidden), inputs) if with_critic else logits
        return Outputs(logits, values[:, 0], inputs[:, :0])

    def activations(self) -> int:
        return 2 * sum(self.hidden)
