"""Stop the Bus, described for the interfaces."""

from kortspel.engine.game import Game
from kortspel.stop_the_bus import (
    actions,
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
    relations,
    rules,
    story,
    wording,
)
from kortspel.stop_the_bus.state import BusState, BusView
from kortspel.stop_the_bus.view import StopTheBusView

GAME = Game[BusState, BusView, options.StopTheBusRules, StopTheBusView](
    name="stop_the_bus",
    title="Stop the Bus",
    actions=actions.MEANINGS,
    event_kinds=events.KINDS,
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
        "cards": encoders.CARDS,
        "table": encoders.TABLE,
        "cards-v1": history_encoders.CARDS_V1,
        "events": history_encoders.EVENTS,
        "features-v1": features_v1.FEATURES_V1,
        "features-v2": relations.with_relations(features_v1.FEATURES_V1),
        "compact": compact.COMPACT,
    },
    whole_state=encoders.WHOLE_STATE,
    write_rules=options.write_rules,
    position_keys=options.POSITION_KEYS,
    set_up=options.set_up,
    scene=drawing.scene,
    tell=story.tell,
    name_move=wording.name_move,
    describe=wording.describe,
    rules_text=wording.rules_text,
    lessons=lessons.lessons,
)
