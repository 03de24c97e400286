"""export."""

from typing import Annotated

from typer import Argument, Option

from kortspel_app.commands import options as opt


def export(
    game: opt.GameName,
    agent: Annotated[
        str, Argument(metavar="AGENT", help="A checkpoint, a run's folder, or pretrained.")
    ],
    onnx: Annotated[str, Option(metavar="FILE", help="Write the policy as ONNX.")],
    masks: Annotated[
        str,
        Option(help="The masks' type: int8, as the envs give them, or bool, as from_policy does."),
    ] = "int8",
    encoder: opt.OwnEncoder = None,
    network: opt.OwnNetworks = None,
) -> None:
    """Export a trained agent as an ONNX file."""
    from kortspel import files
    from kortspel_agents import load
    from kortspel_app.reports.destinations import checked_outputs
    from kortspel_app.terminal import say
    from kortspel_train.runs import checkpoint_of

    path = checked_outputs({"ONNX": onnx})["ONNX"]
    checkpoint = checkpoint_of(load(agent, game, encoder=encoder, network=network))
    from kortspel_train.export import as_onnx

    files.write_atomically(path, as_onnx(checkpoint, masks))
    say(f"Wrote {path}. It takes the observations of the encoder {checkpoint.encoder.name}.")
