// Hints, and after a game the moves that cost most.

import { picture, withGuesses } from "./cards.js";
import { partsOf } from "./lessons.js";
import { openDialog } from "./pace.js";
import { $, element, plain, prompt, sleep, waitFor } from "./page.js";
import { about, ask } from "./server.js";

const PROGRESS_EVERY_MS = 250;

let shownHint = null;
let isThinking = false;

export const mayAskForHint = () => !isThinking;

// Resolves to the advice once the lesson that it needs has been read, or to null if the turn has
// passed meanwhile. A hint that is already on screen is unfolded instead.
export async function askForHint(turn, teach, isStillWanted) {
  if (shownHint) return unfold(shownHint);
  prompt("The coach is thinking…");
  isThinking = $("hint").disabled = true;
  const hint = await ask("hint", { turn }).finally(() => (isThinking = $("hint").disabled = false));
  if (!isStillWanted()) return null;
  const awaited = document.body.dataset.awaits;
  if (await teach({ topics: [hint.topic] })) waitFor(awaited);
  return hint;
}

export function showHint(hint, next = "") {
  const [{ name, effect, figure }, other] = hint.moves;
  const figures = `${hint.measure}: ${figure}, against ${other.figure} after “${other.name}”.`;
  const words = `${effect} ${figures}${hint.differ ? "" : " That is too close to matter."}`;
  $("advice").replaceChildren(element("h2", "", plain(`Hint: ${name}`)), element("p", "", plain(words)));
  $("advice").hidden = false;
  $("hint-label").textContent = "Show me";
  shownHint = hint;
  const isBeside = $("advice").offsetParent !== null; // a phone has no side panel
  prompt(`Hint: ${name}. ${isBeside ? "" : words} ${next}`);
}

export function hideHint() {
  $("advice").hidden = true;
  $("hint-label").textContent = "Hint";
  shownHint = null;
}

function unfold(hint) {
  $("review-body").replaceChildren(element("section", "mistake", ...contrast(hint, hint.names, ["Hint", "Or"])));
  openDialog("review");
  return null;
}

// Two moves side by side, each with its figure and one game that followed.
function contrast({ measure, moves, note, guessed }, names, labels) {
  const step = ({ text, is_cue }) => element(is_cue ? "b" : "span", "", ...withGuesses(`${text} `, guessed));
  const sides = moves.map(({ name, effect, figure, steps, end }, place) =>
    element(
      "div",
      place ? "played" : "better",
      element("p", "", element("b", "move", plain(`${labels[place]}: ${name}. `)), plain(effect)),
      element("p", "", `${measure}: `, element("b", "figure", figure)),
      element("p", "line", ...steps.map(step)),
      element("div", "pictures", ...ending(end, names).map((each) => picture({ ...each, guessed }))),
    ),
  );
  const key = ["Both games start from one guess at the hidden cards, and a ", element("span", "guess", "dashed"), " card is a guess."];
  return [element("p", "note", `${note} `, ...key), element("div", "sides", ...sides)];
}

// The pile, or the hands that matter at the showdown.
function ending({ places, middle, piled, caption, marked }, names) {
  const taker = names[places.findIndex(({ tags }) => tags.includes("takes the pile"))];
  if (piled) return [{ cards: middle, marked, caption: taker ? `${taker}: ${caption}` : caption }];
  const matters = ({ cards, tags }, seat) => cards.length && (!seat || places.length <= 4 || tags.includes("loses"));
  const hands = places.map(({ cards, tags }, seat) => ({ cards, marked, caption: [names[seat], ...tags.slice(0, 2)].join(", ") }));
  return hands.filter((_, seat) => matters(places[seat], seat));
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

function mistake(tip, names, showInReplay) {
  return element(
    "section",
    "mistake",
    element("h2", "", tip.chapter),
    element("div", "pictures", ...position(tip.frame.scene, names)),
    ...contrast(tip, names, ["Better", "You"]),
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
  const [{ names, decisions, moves }, lessons] = await Promise.all([reviewing, askAbout("lessons")]);
  const needed = lessons.filter(({ topic }) => moves.some((move) => move.topic === topic));
  const verdict = moves.length ? "These cost you most, by what you could know." : "No move of yours was clearly costly.";
  $("review-body").replaceChildren(
    element("p", "", `You made ${decisions} move${decisions === 1 ? "" : "s"}. ${verdict}`),
    ...needed.map((lesson) => element("section", "lesson", ...partsOf(lesson))),
    ...moves.map((move) => mistake(move, names, () => watch(game, { index: move.index, seat: 0 }))),
  );
}
