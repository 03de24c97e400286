// Draws the frames that the server sends.

import { $, element } from "./page.js";

const SUITS = { C: ["♣", "clubs"], D: ["♦", "diamonds"], H: ["♥", "hearts"], S: ["♠", "spades"] };
const RANKS = { J: "jack", Q: "queen", K: "king", A: "ace", T: "10" };
const ALARMING = ["stopped", "loses", "barred", "lost turn"];
const AS_TEXT = "\uFE0E"; // or phones draw the suits as emoji
const LINES_KEPT = 80;

const rankOf = (name) => name[0].replace("T", "10");
export const pretty = (name) => rankOf(name) + SUITS[name[1]][0] + AS_TEXT;

function card(name, tag, before) {
  const made = element(tag, "card");
  if (tag === "button") made.disabled = true;
  else made.role = "img";
  if (!name) {
    made.classList.add("back");
    made.ariaLabel = "a card face down";
    return made;
  }
  const [sign, suit] = SUITS[name[1]];
  made.dataset.card = name;
  made.ariaLabel = `${RANKS[name[0]] ?? name[0]} of ${suit}`;
  made.classList.toggle("red", "DH".includes(name[1]));
  made.classList.toggle("new", !before.includes(name));
  made.append(element("span", "corner", `${rankOf(name)}\n${sign}${AS_TEXT}`));
  made.append(element("span", "pip", sign + AS_TEXT));
  return made;
}

function holdings({ tokens, stack }) {
  if (tokens === null) return [`${stack} card${stack === 1 ? "" : "s"}`];
  if (tokens > 5) return [element("span", "chip"), `× ${tokens}`];
  return Array.from({ length: tokens }, () => element("span", "chip"));
}

function place(seat, name, tag, before) {
  const tags = seat.tags.map((t) => element("span", ALARMING.includes(t) ? "tag alarm" : "tag", t));
  const cards = seat.cards.map((each) => card(each, tag, before));
  const made = element(
    "div",
    "place",
    element("div", "plate", name),
    element("div", seat.stack > 1 ? "cards stack" : "cards", ...cards),
    element("div", "holdings", ...holdings(seat), ...tags),
  );
  made.role = "group";
  made.ariaLabel = seat.tokens === null ? name : `${name}, ${seat.tokens} tokens`;
  made.classList.toggle("active", seat.active);
  made.classList.toggle("out", seat.tags.includes("out"));
  return made;
}

let lastScene = null;

// Seat `nearest` is at the bottom, and play goes from left to right along the top.
export function draw(scene, names, nearest, pickable) {
  const tag = pickable ? "button" : "div";
  const places = scene.places.map((seat, i) =>
    place(seat, names[i], i === nearest ? tag : "div", lastScene?.places[i].cards ?? []),
  );
  $("others").replaceChildren(...places.slice(nearest + 1), ...places.slice(0, nearest));
  $("nearest").replaceChildren(places[nearest]);
  $("middle").replaceChildren(...scene.middle.map((n) => card(n, tag, lastScene?.middle ?? [])));
  $("middle").classList.toggle("piled", scene.piled);
  $("felt").classList.toggle("crowded", places.length > 5);
  $("caption").textContent = scene.caption;
  lastScene = scene;
}

export function addToLog(lines) {
  for (const line of $("log").children) line.className = "";
  $("log").prepend(...lines.map((line) => element("li", "fresh", line)).reverse());
  while ($("log").children.length > LINES_KEPT) $("log").lastChild.remove();
}

export function setLog(lines, fresh) {
  $("log").replaceChildren();
  addToLog(lines.slice(0, lines.length - fresh));
  addToLog(lines.slice(lines.length - fresh));
}
