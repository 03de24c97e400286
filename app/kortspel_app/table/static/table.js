// Draws the frames that the server sends.

import { card } from "./cards.js";
import { moving } from "./motion.js";
import { $, element, plain } from "./page.js";

const ALARMING = ["stopped", "loses", "barred", "lost turn", "foul", "too early"];
const UNBROKEN_LETTERS = 14; // a longer tag may run over two lines
const CHIPS_DRAWN = 5;
const LINES_KEPT = 80;

function holdings({ tokens, stack }) {
  if (tokens === null) return [`${stack} card${stack === 1 ? "" : "s"}`];
  if (tokens > CHIPS_DRAWN) return [element("span", "chip"), `× ${tokens}`];
  return Array.from({ length: tokens }, () => element("span", "chip"));
}

function tag(words) {
  const made = element("span", "tag", words);
  made.classList.toggle("alarm", ALARMING.includes(words));
  made.classList.toggle("brief", words.length <= UNBROKEN_LETTERS);
  return made;
}

function place(seat, name, marked, pickable) {
  // The tags that matter most come first, for a seat too small to show them all.
  const isUrgent = (words) => [...ALARMING, "takes the pile", "out"].includes(words);
  const tags = seat.tags.toSorted((a, b) => isUrgent(b) - isUrgent(a)).map(tag);
  const cards = seat.cards.map((each) => card(each, marked, pickable));
  const made = element(
    "div",
    "place",
    element("div", "plate", element("bdi", "", name)),
    element("div", seat.stack > 1 ? "cards stack" : "cards", ...cards),
    element("div", "holdings", ...holdings(seat)),
    element("div", "tags", ...tags),
  );
  made.role = "group";
  made.ariaLabel = seat.tokens === null ? name : `${name}, ${seat.tokens} tokens`;
  made.classList.toggle("active", seat.active);
  made.classList.toggle("out", seat.tags.includes("out") && !seat.cards.length);
  return made;
}

// The style sheet picks the arrangement that suits the screen.
function arrange(opponents) {
  const rows = { wide: Math.ceil(opponents / 8), narrow: Math.ceil(opponents / (opponents > 8 ? 5 : 4)) };
  for (const [screen, number] of Object.entries(rows)) {
    $("felt").style.setProperty(`--${screen}-rows`, number);
    $("felt").style.setProperty(`--${screen}-columns`, Math.ceil(opponents / number));
  }
}

// Seat `nearest` is at the bottom, and play goes from left to right along the top.
export function draw({ scene, news }, names, nearest, pickable) {
  const places = scene.places.map((seat, i) =>
    place(seat, names[i], scene.marked, pickable && i === nearest),
  );
  arrange(places.length - 1);
  moving(() => {
    $("others").replaceChildren(...places.slice(nearest + 1), ...places.slice(0, nearest));
    $("nearest").replaceChildren(places[nearest]);
    $("middle").replaceChildren(...scene.middle.map((name) => card(name, scene.marked, pickable)));
    $("middle").classList.toggle("piled", scene.piled);
  });
  $("caption").textContent = scene.caption;
  $("news").textContent = plain(news);
  $("words").scrollTop = 0;
}

// The last `fresh` lines are of the frame on screen.
export function setLog(lines, fresh) {
  const items = lines.map((line, i) => element("li", i >= lines.length - fresh ? "fresh" : "", plain(line)));
  $("log").replaceChildren(...items.slice(-LINES_KEPT).reverse());
}
