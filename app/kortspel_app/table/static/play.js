// The loop of a live game. `hands` is the game's own way of taking the user's moves.

import { $, ask, complain, prompt } from "./page.js";
import { addToLog, draw, setLog } from "./table.js";

export const pace = () => Number($("pace").value);

function keepPace() {
  $("pace").value = localStorage.getItem("pace") ?? $("pace").value;
  $("pace").oninput = () => {
    localStorage.setItem("pace", $("pace").value);
    $("pace-value").value = `${(pace() / 1000).toFixed(2)} s`;
  };
  $("pace").oninput();
}

export async function play(status, hands) {
  keepPace();
  let wantsNewGame;
  const newGame = () => new Promise((resolve) => (wantsNewGame = () => resolve("new")));
  $("new").onclick = () => {
    $("new").blur();
    if (status.over || confirm("Leave this game?")) wantsNewGame();
  };
  const show = (frame) => draw(frame.scene, status.names, 0, hands.picksCards);

  // Shows what has happened, and resolves to the user's next message, or to "new".
  async function takeTurn() {
    const leaving = newGame();
    const unlessLeaving = (waiting) => Promise.race([leaving, waiting]);
    $("save").hidden = true;
    prompt("");
    if (!status.frames.length) {
      show(status.frame);
      setLog(status.log, status.frame.lines.length);
    }
    for (const frame of status.frames) {
      show(frame);
      addToLog(frame.lines);
      const isLast = frame === status.frames.at(-1);
      if (isLast && (status.over || status.legal.length)) break;
      if ((await unlessLeaving(hands.linger(frame, status))) === "new") return "new";
    }
    if (status.over) {
      $("save").hidden = false;
      prompt(status.log.at(-1));
      $("new").focus();
      return leaving;
    }
    return status.legal.length ? unlessLeaving(hands.choose(status)) : { action: null };
  }

  // Resolves to whether the server took the message.
  async function send(message) {
    hands.rest(message === "new");
    if (message === "new") setLog([], 0);
    try {
      const { turn } = status;
      status = await (message === "new" ? ask("new", { turn }) : ask("move", { turn, ...message }));
    } catch (error) {
      complain(error.message);
      status = await ask("status");
      return false;
    }
    complain(status.stale ? "The game went on in another tab. This is where it stands." : "");
    if (status.stale) hands.rest(true);
    return true;
  }

  for (let well = true; ; ) well = await send(await (well ? takeTurn() : newGame()));
}
