// The loop of a live game. `hands` is the game's own way of taking the user's moves.

import { hideHint, openReview } from "./coach.js";
import { openLobby } from "./lobby.js";
import { $, complain, offer, prompt, waitFor } from "./page.js";
import { watch } from "./replay.js";
import { ask, bookmark, saveRecord, startOver } from "./server.js";
import { draw, setLog } from "./table.js";

const OUT = "You are out. Watch the rest, or skip to the end.";
const place = bookmark("place");

export async function play(status, hands, teach) {
  $("new").hidden = false;
  $("new").onclick = () => openLobby(status);
  $("again").onclick = () => ask("new", { turn: status.turn }).then(() => startOver());
  $("show-review").onclick = () => openReview(status.number, watch);
  $("watch").onclick = () => watch(status.number, { index: 0, seat: null, playing: true });
  $("save").onclick = () => saveRecord(status.number);

  let skipping = false;
  $("skip").onclick = async () => {
    skipping = $("skip").disabled = true;
    prompt("The others are playing it out…");
    while (!(await ask("skip", {})).over);
    startOver();
  };

  // The frame on screen, as `hands` knows it. What it keeps in `notes` outlasts a reload.
  function momentAt(index) {
    const { turn, frames, names, log } = status;
    const frame = frames[index];
    const saved = place.get();
    const notes = saved.turn === turn && saved.index === index ? saved.notes : {};
    const isOut = frame.scene.places[0].tags.includes("out");
    const linesAhead = frames.slice(index + 1).flatMap((each) => each.lines).length;
    const logged = log.slice(0, Math.max(log.length - linesAhead, 0));
    return {
      status,
      frame,
      notes,
      isOut,
      endsGame: status.over && index >= frames.length - 2,
      keep: () => place.get().turn > turn || place.set({ turn, index, notes }), // unless a tab is ahead
      show(shown = frame) {
        draw(shown, names, 0, hands.picksCards);
        setLog(logged.slice(0, logged.length - frame.lines.length + shown.lines.length), shown.lines.length);
        prompt(isOut ? OUT : "");
      },
    };
  }

  let first = place.get().turn === status.turn ? place.get().index : 0;
  for (; ; first = 0) {
    let message = { action: null };
    let moment;
    for (let index = first; index < status.frames.length; index++) {
      moment = momentAt(index);
      moment.keep();
      const isLast = index === status.frames.length - 1;
      if (isLast && status.over) return finish(moment, hands, teach);
      if (isLast && status.legal.length) message = await hands.choose(moment, teach);
      else await hands.linger(moment, teach);
      if (skipping) return;
    }
    waitFor("server");
    hideHint();
    status = await ask("move", { turn: status.turn, ...message });
    complain("");
    await hands.moved?.(moment, teach);
  }
}

async function finish(moment, hands, teach) {
  moment.show();
  hands.finish?.();
  await teach(moment.frame);
  const hasWon = moment.frame.scene.places[0].active;
  $("felt").classList.add(hasWon ? "won" : "over");
  prompt(hasWon ? "Well played! Play again, or pick other opponents under New game." : "The coach can show you what to do better.");
  offer("show-review", "watch", "again", "save");
  $("show-review").focus();
  waitFor("nothing");
}
