// Picking cards. The server says which actions are legal.

import { askForHint, mayAskForHint, showHint } from "./coach.js";
import { linger, setPaused } from "./pace.js";
import { $, offer, pressed, prompt, waitFor } from "./page.js";
import { isShortcut } from "./presses.js";

const AND_STOP = 9;
const KEEP = 18;
const BUTTONS = ["swap", "swap-stop", "keep", "hint"];

export function hands() {
  let turn = null; // while it is the user's: the moment, and how to answer
  const rows = () => ["nearest", "middle"].map((id) => [...$(id).querySelectorAll("button")]);
  const swapOf = ([given, taken]) => (given === null || taken === null ? null : 3 * given + taken);

  function refresh() {
    const picks = turn?.notes.picks ?? [null, null];
    const swap = swapOf(picks);
    const actions = { swap, "swap-stop": swap === null ? null : swap + AND_STOP, keep: KEEP };
    for (const [id, action] of Object.entries(actions)) {
      $(id).disabled = !turn?.status.legal.includes(action);
      $(id).onclick = () => turn?.answer({ action });
    }
    $("hint").disabled = !(turn && mayAskForHint());
    rows().forEach((cards, row) =>
      cards.forEach((card, slot) => {
        card.disabled = !turn;
        card.ariaPressed = picks[row] === slot;
        card.dataset.number = 3 * row + slot + 1;
        card.onclick = () => pick(picks.with(row, slot));
      }),
    );
  }

  function pick(picks) {
    const { legal, moves } = turn.status;
    const which = legal.includes(AND_STOP) ? "Your turn" : "Your last turn";
    turn.notes.picks = picks;
    turn.keep();
    prompt(moves[swapOf(picks)] ?? `${which}: pick a card of yours, and one in the middle.`);
    refresh();
  }

  $("hint").onclick = async () => {
    const asked = turn;
    const hint = await askForHint(asked.status.turn, asked.teach, () => turn === asked);
    refresh();
    if (!hint) return;
    const [{ action }] = hint.moves;
    pick(action === KEEP ? [null, null] : [Math.floor((action % AND_STOP) / 3), action % 3]);
    showHint(hint);
    $(action === KEEP ? "keep" : action < AND_STOP ? "swap" : "swap-stop").focus({ focusVisible: true });
  };

  addEventListener("keydown", (event) => {
    if (isShortcut(event) && /^[1-6]$/.test(event.key)) rows().flat()[event.key - 1]?.click();
  });
  // Only a dialog pauses this game, so it goes on when the last one closes.
  addEventListener("close", () => setPaused(Boolean(document.querySelector("dialog[open]"))), { capture: true });

  function show(moment) {
    moment.show();
    $("keep-label").textContent = "Stop as I am";
    offer(...(moment.isOut ? ["skip"] : BUTTONS));
    refresh();
  }

  return {
    picksCards: true,
    async choose(moment, teach) {
      show(moment);
      await teach(moment.frame);
      const { legal } = moment.status;
      if (legal.includes(KEEP) && !legal.includes(AND_STOP)) $("keep-label").textContent = "Stand pat";
      const message = await new Promise((answer) => {
        turn = { ...moment, teach, answer };
        pick(moment.notes.picks ?? [null, null]);
        waitFor("move");
      });
      turn = null;
      refresh();
      return message;
    },
    async linger(moment, teach) {
      show(moment);
      await teach(moment.frame);
      if (!moment.frame.is_recap) return linger(moment.frame.beats);
      $("onward-label").textContent = moment.endsGame ? "The result" : "Next round";
      if (moment.endsGame) prompt("");
      offer("onward", moment.isOut && !moment.endsGame && "skip");
      $("onward").focus();
      waitFor("reader");
      await pressed("onward");
    },
  };
}
