// Cards glide to where they go, so that the eye can follow a move.

import { $ } from "./page.js";

const GLIDE_MS = 320;
const LAY_MS = 110; // short, since the race begins as the card shows
const SWEEP_MS = 260;

const isWanted = () => !matchMedia("(prefers-reduced-motion: reduce)").matches;
const faces = () => [...$("felt").querySelectorAll("[data-card]")];
const activeCards = () => $("felt").querySelector(".active .cards")?.getBoundingClientRect();

function shift(card, to) {
  const from = card.getBoundingClientRect();
  const across = to.x + to.width / 2 - from.x - from.width / 2;
  return `${across}px ${to.y + to.height / 2 - from.y - from.height / 2}px`;
}

// A card that is new in the middle comes from the seat whose turn it was.
export function moving(redraw) {
  const before = new Map(faces().map((card) => [card.dataset.card, card.getBoundingClientRect()]));
  const mover = activeCards();
  redraw();
  if (!isWanted()) return;
  const duration = $("middle").classList.contains("piled") ? LAY_MS : GLIDE_MS;
  for (const card of faces()) {
    const from = before.get(card.dataset.card) ?? (card.parentNode === $("middle") && mover);
    const keys = from ? { translate: [shift(card, from), "0 0"] } : { scale: ["0 1", "1 1"] };
    card.animate(keys, { duration, easing: "ease-out" });
  }
}

export async function sweepPile() {
  const taker = activeCards();
  if (!isWanted() || !taker) return;
  const sweeps = [...$("middle").children].map((card) =>
    card.animate(
      { translate: shift(card, taker), scale: 0.5, opacity: 0 },
      { duration: SWEEP_MS, easing: "ease-in", fill: "forwards" },
    ),
  );
  await Promise.allSettled(sweeps.map((sweep) => sweep.finished));
}
