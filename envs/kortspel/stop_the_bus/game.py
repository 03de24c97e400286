"""Stop the Bus, described for the interfaces."""

from kortspel.engine.game import Game
from kortspel.stop_the_bus import hidden, options, rules, state, story, words
from kortspel.stop_the_bus.encoders import compact, features, features_v1, features_v2, plain
from kortspel.stop_the_bus.state import BusState, BusView
from kortspel.stop_the_bus.view import StopTheBusView

GAME = Game[BusState, BusView, options.StopTheBusRules, StopTheBusView](
    name="stop_the_bus",
    title="Stop the Bus",
    actions=state.MEANINGS,
    event_kinds=state.KINDS,
    rules=options.StopTheBusRules,
    state=BusState,
    view=StopTheBusView,
    deal=rules.deal,
    begin=rules.begin_round,
    step=rules.step,
    observe=rules.observe,
    legal_action_mask=rules.legal_action_mask,
    pot_share=rules.pot_share,
    resample=hidden.resample,
    encoders={
        "features": features.FEATURES,
        "cards": plain.CARDS,
        "table": plain.TABLE,
        "cards-v1": plain.CARDS_V1,
        "events": plain.EVENTS,
        "features-v1": features_v1.FEATURES_V1,
        "features-v2": features_v2.with_relations(features_v1.FEATURES_V1),
        "compact": compact.COMPACT,
    },
    whole_state=plain.WHOLE_STATE,
    write_rules=options.write_rules,
    position_keys=options.POSITION_KEYS,
    set_up=options.set_up,
    scene=story.scene,
    tell=story.tell,
    name_move=words.name_move,
    describe=words.describe,
    rules_text=words.rules_text,
    lessons=words.lessons,
)
