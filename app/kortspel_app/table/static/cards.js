// A card, and a row of them with a caption.

import { element, plain } from "./page.js";

const SUITS = { C: ["♣", "clubs"], D: ["♦", "diamonds"], H: ["♥", "hearts"], S: ["♠", "spades"] };
const RANKS = { J: "jack", Q: "queen", K: "king", A: "ace", T: "10" };

// A card without a name lies face down.
export function card(name, marked, pickable = false) {
  const made = element(pickable ? "button" : "div", "card");
  if (pickable) Object.assign(made, { disabled: true }).dataset.repeats = "";
  else made.role = "img";
  if (!name) {
    made.classList.add("back");
    made.ariaLabel = "a card face down";
    return made;
  }
  const [sign, suit] = SUITS[name[1]];
  const isMarked = marked.includes(name);
  made.dataset.card = name;
  made.ariaLabel = `${RANKS[name[0]] ?? name[0]} of ${suit}${isMarked ? ", ringed" : ""}`;
  made.classList.toggle("red", "DH".includes(name[1]));
  made.classList.toggle("marked", isMarked);
  made.append(element("span", "corner", plain(`${name[0].replace("T", "10")}\n${sign}`)));
  made.append(element("span", "pip", plain(sign)));
  return made;
}

export function picture({ cards, caption, marked = [], guessed = [] }) {
  const row = element("div", "cards", ...cards.map((name) => card(name, marked)));
  for (const each of row.children) {
    if (each.classList.toggle("guess", guessed.includes(each.dataset.card))) each.ariaLabel += ", a guess";
  }
  return element("figure", "small", row, element("figcaption", "", plain(caption)));
}

// A sentence in which each guessed card is marked.
export function withGuesses(text, guessed) {
  const signs = guessed.map((name) => name[0].replace("T", "10") + SUITS[name[1]][0]);
  const mark = (word) => Object.assign(element("span", "guess", plain(word)), { title: "a guess" });
  return text.split(/((?:10|[2-9JQKA])[♣♦♥♠])/).map((part) => (signs.includes(part) ? mark(part) : plain(part)));
}
