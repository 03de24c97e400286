// Picking cards, and hints. The server says which actions are legal.

import { $, ask, element, isShortcut, prompt, sleep } from "./page.js";
import { pace } from "./play.js";
import { pretty } from "./table.js";

const AND_STOP = 9;
const KEEP = 18;
const ADVICE_SHOWN = 4;

export function hands() {
  let turn = null; // while it is the user's: the status, the picks, and how to answer
  const rows = () => ["nearest", "middle"].map((id) => [...$(id).querySelectorAll("button")]);

  function refresh() {
    const [given, taken] = turn?.picks ?? [null, null];
    const swap = given === null || taken === null ? null : 3 * given + taken;
    const actions = { swap, "swap-stop": swap === null ? null : swap + AND_STOP, keep: KEEP };
    for (const [id, action] of Object.entries(actions)) {
      $(id).disabled = !turn?.status.legal.includes(action);
      $(id).onclick = () => turn?.answer({ action });
    }
    $("hint").disabled = !turn;
    rows().forEach((cards, row) =>
      cards.forEach((card, slot) => {
        card.disabled = !turn;
        card.ariaPressed = turn?.picks[row] === slot;
        card.onclick = () => {
          turn.picks[row] = slot;
          refresh();
        };
      }),
    );
  }

  function describe(action) {
    if (action === KEEP) return "Keep the hand";
    const { places, middle } = turn.status.frame.scene;
    const swap = action % AND_STOP;
    const [given, taken] = [places[0].cards[Math.floor(swap / 3)], middle[swap % 3]];
    return `${pretty(given)} for ${pretty(taken)}${action >= AND_STOP ? ", and stop" : ""}`;
  }

  $("hint").onclick = async () => {
    const hint = await ask("hint", { turn: turn.status.turn });
    if (hint.stale || hint.turn !== turn?.status.turn) return;
    const best = [...hint.chances.entries()].sort((a, b) => b[1] - a[1]).slice(0, ADVICE_SHOWN);
    const lines = best.filter(([, chance]) => chance >= 0.005).map(([action, chance]) => {
      const share = `${Math.round(100 * chance)}%`;
      const line = element("p", "", element("span", "", describe(action)), element("b", "", share));
      line.style.setProperty("--chance", share);
      return line;
    });
    $("advice").replaceChildren(element("h2", "", `${hint.agent} would play`), ...lines);
    $("advice").hidden = false;
    prompt(`Hint: ${describe(best[0][0])}.`);
  };

  addEventListener("keydown", (event) => {
    if (isShortcut(event) && /^[1-6]$/.test(event.key)) rows().flat()[event.key - 1]?.click();
  });

  function rest() {
    turn = null;
    $("advice").hidden = $("onward").hidden = true;
    refresh();
  }
  rest();

  return {
    picksCards: true,
    rest,
    choose(status) {
      const stopped = !status.legal.includes(AND_STOP);
      $("keep-label").textContent = stopped ? "Stand pat" : "Stop as I am";
      prompt(`Your ${stopped ? "last " : ""}turn. Pick one of your cards (1 2 3) and one on the table (4 5 6).`);
      return new Promise((answer) => {
        turn = { status, picks: [null, null], answer };
        refresh();
      });
    },
    async linger(frame, status) {
      if (!frame.is_recap) return sleep(pace());
      if (status.over && frame === status.frames.at(-2)) return;
      prompt(frame.lines.filter((line) => !line.includes("(")).join(" "));
      $("onward").hidden = false;
      $("onward").focus();
      await new Promise((resolve) => ($("onward").onclick = resolve));
      $("onward").hidden = true;
      prompt("");
    },
  };
}
