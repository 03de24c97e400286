// Hints, and after a game the moves that cost most.

import { picture } from "./cards.js";
import { partsOf } from "./lessons.js";
import { openDialog } from "./pace.js";
import { $, element, plain, prompt, sleep, waitFor } from "./page.js";
import { about, ask } from "./server.js";

const PROGRESS_EVERY_MS = 250;

// Resolves to the advised move once the lesson that it needs has been read, or to null if the
// turn has passed meanwhile.
export async function askForHint(turn, teach, isStillWanted) {
  prompt("The coach is thinking…");
  const move = await ask("hint", { turn });
  if (!isStillWanted()) return null;
  const awaited = document.body.dataset.awaits;
  if (await teach({ topics: [move.topic] })) waitFor(awaited);
  return move;
}

export function showHint({ name, effect }, next = "") {
  $("advice").replaceChildren(element("h2", "", plain(`Hint: ${name}`)), element("p", "", plain(effect)));
  $("advice").hidden = false;
  const isBeside = $("advice").offsetParent !== null; // a phone has no side panel
  prompt(`Hint: ${name}. ${isBeside ? "" : effect} ${next}`);
}

export function hideHint() {
  $("advice").hidden = true;
}

function position({ places, middle, piled, caption }, names) {
  if (piled) return [picture({ cards: middle, caption: `The pile, bottom card first (${caption.replace(" in the pile", "")})` })];
  const seats = places.map(({ cards, tags }, seat) => ({
    cards,
    caption: tags.includes("stopped") ? `${names[seat]}, stopped` : names[seat],
  }));
  const [own, ...opponents] = seats;
  const telling = opponents.filter(({ cards }, i) => cards.some(Boolean) || places[i + 1].tags.includes("stopped"));
  return [own, { cards: middle, caption: "The middle" }, ...telling].map(picture);
}

function mistake({ chapter, frame, played, better, reason, cost }, names, showInReplay) {
  const move = (label, className, { name, effect }) =>
    element("p", className, element("b", "", plain(`${label}: ${name}. `)), plain(effect));
  return element(
    "section",
    "mistake",
    element("h2", "", chapter),
    element("div", "pictures", ...position(frame.scene, names)),
    move("You", "played", played),
    move("Better", "better", better),
    element("p", "reason", element("b", "", "Why: "), plain(reason)),
    element("p", "", cost),
    Object.assign(element("button", "", "See it in the replay"), { onclick: showInReplay }),
  );
}

async function showProgress(askAbout, bar) {
  for (; bar.isConnected; await sleep(PROGRESS_EVERY_MS)) bar.value = (await askAbout("progress")).progress;
}

// `watch` opens a replay of the game.
export async function openReview(game, watch) {
  const [askAbout, bar] = [about(game), element("progress", "")];
  $("review-body").replaceChildren(element("label", "", "The coach is playing your moves out… ", bar));
  openDialog("review");
  showProgress(askAbout, bar);
  const reviewing = askAbout("review").finally(() => bar.remove());
  const [{ names, decisions, agreed, moves }, lessons] = await Promise.all([reviewing, askAbout("lessons")]);
  const needed = lessons.filter(({ topic }) => moves.some((move) => move.topic === topic));
  const verdict = moves.length ? "These cost you most, by what you could know." : "No move of yours was clearly costly.";
  $("review-body").replaceChildren(
    element("p", "", `The coach would have made ${agreed} of your ${decisions} move${decisions === 1 ? "" : "s"}. ${verdict}`),
    ...needed.map((lesson) => element("section", "lesson", ...partsOf(lesson))),
    ...moves.map((move) => mistake(move, names, () => watch(game, { index: move.index, seat: 0 }))),
  );
}
