"""Minibus, described for the interfaces. What it does not change, it takes from Stop the Bus."""

from kortspel.engine.game import Game
from kortspel.minibus import features, options, rules, story, wording
from kortspel.minibus.state import NUM_PLAYERS, MiniState, MiniView
from kortspel.minibus.view import MinibusView
from kortspel.stop_the_bus import actions, compact, encoders, events, history_encoders
from kortspel.stop_the_bus.rules import begin_round, observe, pot_share
from kortspel.stop_the_bus.wording import name_move

GAME = Game[MiniState, MiniView, options.MinibusRules, MinibusView](
    name="minibus",
    title="Minibus",
    max_players=NUM_PLAYERS,
    actions=actions.MEANINGS,
    event_kinds=events.KINDS,
    rules=options.MinibusRules,
    state=MiniState,
    view=MinibusView,
    deal=rules.deal,
    begin=begin_round,
    step=rules.step,
    observe=observe,  # type: ignore[arg-type]  # it gives the state's own view
    legal_action_mask=rules.legal_action_mask,
    pot_share=pot_share,
    resample=rules.resample,
    encoders={
        "features": features.FEATURES,
        "cards": encoders.CARDS,
        "table": encoders.TABLE,
        "cards-v1": history_encoders.CARDS_V1,
        "events": history_encoders.EVENTS,
        "compact": compact.COMPACT,
    },
    whole_state=encoders.WHOLE_STATE,
    write_rules=options.write_rules,
    position_keys=options.POSITION_KEYS,
    set_up=options.set_up,
    scene=story.scene,
    tell=story.tell,
    name_move=name_move,
    describe=wording.describe,
    rules_text=wording.rules_text,
)
