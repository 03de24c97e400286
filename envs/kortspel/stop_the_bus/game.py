"""Stop the Bus, described for the interfaces."""

from kortspel.engine.game import Game
from kortspel.stop_the_bus import drawing, encoders, features, options, rules
from kortspel.stop_the_bus.view import StopTheBusView

_SWAPS = [f"give hand slot {swap // 3}, take table slot {swap % 3}" for swap in range(9)]

GAME = Game(
    name="stop_the_bus",
    title="Stop the Bus",
    actions=(*_SWAPS, *(f"{swap}, then stop the bus" for swap in _SWAPS), "keep the hand"),
    rules=options.StopTheBusRules,
    state=rules.STATE,
    view=StopTheBusView,
    deal=rules.deal,
    begin=rules.begin_round,
    play=rules.play,
    look=rules.look,
    legal=rules.legal,
    share=rules.share,
    fill_in=rules.fill_in,
    encoders={"features": features.FEATURES, "cards": encoders.CARDS, "table": encoders.TABLE},
    whole_state=encoders.WHOLE_STATE,
    position_keys=options.POSITION_KEYS,
    set_up=options.set_up,
    scene=drawing.scene,
    recap=drawing.recap,
    narrate=drawing.narrate,
)
