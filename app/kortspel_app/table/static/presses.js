// Keys for the buttons, and one act for one press: a held key or a double click counts once.

import { keptInTab } from "./memory.js";

const SAME_CLICK_MS = 500;
const SAME_CLICK_PX = 30;
const SAME_KEY_MS = 300;
const HOLD_OFF_MS = 500;

let deafUntil = 0;

// For buttons that appear unasked: a press that is already on its way was not meant for them.
export function holdOff() {
  deafUntil = Date.now() + HOLD_OFF_MS;
}

// The last press is kept across a reload, since a double click can outlast the page.
function isEcho(press, withinMs, isAlike) {
  const [now, last] = [Date.now(), keptInTab.get("press")];
  if (now < deafUntil || (last && Math.abs(now - last.at) < withinMs && isAlike(last))) return true;
  keptInTab.set("press", { ...press, at: now });
  return false;
}

function swallow(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

export function isShortcut(event) {
  const steering = event.target.matches("input, select") && event.key.startsWith("Arrow");
  const modified = event.ctrlKey || event.metaKey || event.altKey;
  return !(modified || steering || document.querySelector("dialog[open]"));
}

function buttonFor(event) {
  if (["Enter", " "].includes(event.key)) return event.target.closest("button, a, dialog");
  const buttons = isShortcut(event) ? [...document.querySelectorAll("button[data-key]")] : [];
  return buttons.find((each) => each.dataset.key === event.key.toLowerCase() && each.offsetParent);
}

function onKey(event) {
  const [button, { key }] = [buttonFor(event), event];
  if (!button || button.disabled) return;
  const isAgain = () => event.repeat || isEcho({ key }, SAME_KEY_MS, (last) => last.key === key);
  if (!("repeats" in button.dataset) && isAgain()) return swallow(event);
  if (button.dataset.key === key.toLowerCase()) {
    event.preventDefault();
    button.click();
  }
}

function onClick(event) {
  const button = event.target.closest("button, a");
  if (!button || "repeats" in button.dataset || event.detail === 0) return; // 0: not by a pointer
  const { clientX: x, clientY: y } = event;
  const isNear = (last) => Math.hypot(x - last.x, y - last.y) < SAME_CLICK_PX;
  if (isEcho({ x, y }, SAME_CLICK_MS, isNear)) swallow(event);
}

addEventListener("keydown", onKey);
addEventListener("click", onClick, { capture: true });
