"""Banka bäver, described for the interfaces."""

from kortspel.banka_baver import drawing, encoders, features, options, rules
from kortspel.banka_baver.view import BankaBaverView, yet_to_choose
from kortspel.engine.game import Game

GAME = Game(
    name="banka_baver",
    title="Banka bäver",
    actions=("wait", "slap", "pounce"),
    rules=options.BankaBaverRules,
    state=rules.STATE,
    view=BankaBaverView,
    deal=rules.deal,
    begin=rules.begin,
    play=rules.play,
    look=rules.look,
    legal=rules.legal,
    share=rules.share,
    fill_in=rules.fill_in,
    encoders={"features": features.FEATURES, "cards": encoders.CARDS, "table": encoders.TABLE},
    whole_state=encoders.WHOLE_STATE,
    position_keys=options.POSITION_KEYS,
    set_up=options.set_up,
    choosing=yet_to_choose,
    time_move=options.time_slap,
    scene=drawing.scene,
    recap=drawing.recap,
    narrate=drawing.narrate,
)
