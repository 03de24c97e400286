"""Minibus, described for the interfaces. What it does not change, it takes from Stop the Bus."""

from kortspel.engine.game import Game
from kortspel.minibus import features, options, rules, words
from kortspel.minibus.state import NUM_PLAYERS, MinibusView, MiniState, MiniView
from kortspel.stop_the_bus import state
from kortspel.stop_the_bus.encoders import compact, plain
from kortspel.stop_the_bus.rules import begin_round, observe, pot_share
from kortspel.stop_the_bus.words import name_move

GAME = Game[MiniState, MiniView, options.MinibusRules, MinibusView](
    name="minibus",
    title="Minibus",
    max_players=NUM_PLAYERS,
    actions=state.MEANINGS,
    event_kinds=state.KINDS,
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
        "cards": plain.CARDS,
        "table": plain.TABLE,
        "cards-v1": plain.CARDS_V1,
        "events": plain.EVENTS,
        "compact": compact.COMPACT,
    },
    whole_state=plain.WHOLE_STATE,
    write_rules=options.write_rules,
    position_keys=options.POSITION_KEYS,
    set_up=options.set_up,
    scene=words.scene,
    tell=words.tell,
    name_move=name_move,
    describe=words.describe,
    rules_text=words.rules_text,
)
