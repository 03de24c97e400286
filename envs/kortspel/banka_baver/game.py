"""Banka bäver, described for the interfaces."""

from kortspel.banka_baver import (
    compact,
    drawing,
    encoders,
    events,
    features,
    features_v1,
    hidden,
    history_encoders,
    lessons,
    options,
    rules,
    story,
    wording,
)
from kortspel.banka_baver.state import BankaState, BankaView
from kortspel.banka_baver.view import BankaBaverView, yet_to_choose
from kortspel.engine.game import Game

GAME = Game[BankaState, BankaView, options.BankaBaverRules, BankaBaverView](
    name="banka_baver",
    title="Banka bäver",
    actions=("wait", "slap", "pounce"),
    event_kinds=events.KINDS,
    rules=options.BankaBaverRules,
    state=BankaState,
    view=BankaBaverView,
    deal=rules.deal,
    begin=rules.begin,
    step=rules.step,
    observe=rules.observe,
    legal_action_mask=rules.legal_action_mask,
    pot_share=rules.pot_share,
    resample=hidden.resample,
    encoders={
        "features": features.FEATURES,
        "cards": encoders.CARDS,
        "table": encoders.TABLE,
        "cards-v1": history_encoders.CARDS_V1,
        "events": history_encoders.EVENTS,
        "features-v1": features_v1.FEATURES_V1,
        "compact": compact.COMPACT,
    },
    whole_state=encoders.WHOLE_STATE,
    write_rules=options.write_rules,
    position_keys=options.POSITION_KEYS,
    set_up=options.set_up,
    choosing=yet_to_choose,
    time_move=options.time_slap,
    scene=drawing.scene,
    tell=story.tell,
    name_move=wording.name_move,
    describe=wording.describe,
    rules_text=wording.rules_text,
    lessons=lessons.lessons,
)
