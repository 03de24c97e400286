// Hints, and after a game the moves that cost most.

import { picture } from "./cards.js";
import { openDialog } from "./pace.js";
import { $, element, plain, prompt } from "./page.js";
import { watch } from "./replay.js";
import { ask } from "./server.js";

export function showHint({ moves }, next = "") {
  const lines = moves.map(({ name, chance }) => {
    const share = `${Math.round(100 * chance)}%`;
    const line = element("p", "", element("span", "", plain(name)), element("b", "", share));
    line.style.setProperty("--chance", share);
    return line;
  });
  $("advice").replaceChildren(element("h2", "", "The coach would play"), ...lines);
  $("advice").hidden = false;
  prompt(`Hint: ${moves[0].name}. ${moves[0].effect} ${next}`);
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

function mistake({ index, frame, played, better, cost }, names) {
  const move = (label, className, { name, effect }) =>
    element("p", className, element("b", "", plain(`${label}: ${name}. `)), plain(effect));
  const inReplay = element("button", "", "See it in the replay");
  inReplay.onclick = () => watch({ index, seat: 0 });
  return element(
    "section",
    "mistake",
    element("div", "pictures", ...position(frame.scene, names)),
    move("You", "played", played),
    move("Better", "better", better),
    element("p", "", cost),
    inReplay,
  );
}

export async function openReview() {
  $("review-body").replaceChildren(element("p", "", "The coach is playing your moves out, which takes some seconds…"));
  openDialog("review");
  const { agent, names, decisions, agreed, moves } = await ask("last/review");
  const verdict = moves.length ? "These cost you most, by what you could know:" : "No move of yours was clearly costly.";
  $("review-body").replaceChildren(
    element("p", "", `The coach, the agent “${agent}”, agrees with ${agreed} of your ${decisions} moves. ${verdict}`),
    ...moves.map((each) => mistake(each, names)),
  );
}
