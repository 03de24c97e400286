"""Banka bäver, described for the interfaces."""

from kortspel.banka_baver import options, rules, state, story, words
from kortspel.banka_baver.encoders import compact, features, features_v1, plain
from kortspel.banka_baver.state import BankaState, BankaView
from kortspel.banka_baver.view import BankaBaverView, yet_to_choose
from kortspel.engine.game import Game

GAME = Game[BankaState, BankaView, options.BankaBaverRules, BankaBaverView](
    name="banka_baver",
    title="Banka bäver",
    actions=("wait", "slap", "pounce"),
    event_kinds=state.KINDS,
    rules=options.BankaBaverRules,
    state=BankaState,
    view=BankaBaverView,
    deal=rules.deal,
    begin=rules.begin,
    step=rules.step,
    observe=rules.observe,
    legal_action_mask=rules.legal_action_mask,
    pot_share=rules.pot_share,
    resample=state.resample,
    encoders={
        "features": features.FEATURES,
        "cards": plain.CARDS,
        "table": plain.TABLE,
        "cards-v1": plain.CARDS_V1,
        "events": plain.EVENTS,
        "features-v1": features_v1.FEATURES_V1,
        "compact": compact.COMPACT,
    },
    whole_state=plain.WHOLE_STATE,
    write_rules=options.write_rules,
    position_keys=options.POSITION_KEYS,
    set_up=options.set_up,
    choosing=yet_to_choose,
    time_move=options.time_slap,
    scene=story.scene,
    tell=story.tell,
    name_move=words.name_move,
    describe=words.describe,
    rules_text=words.rules_text,
    lessons=words.lessons,
)
