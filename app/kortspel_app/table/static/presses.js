// Keys for the buttons, and the one guard on all presses. A press acts once, and only on the
// control that it was aimed at: never on one that appears under it, nor on one that is covered.

import { keptInTab } from "./memory.js";
import { $ } from "./page.js";

const SAME_CLICK_MS = 500;
const SAME_CLICK_PX = 30;
const SAME_KEY_MS = 300;
const HOLD_OFF_MS = 500;

let deafUntil = 0;
let aim = {}; // of the latest pointer to go down: its control, and whether that press is stray

// For buttons that appear unasked: a press that is already on its way was not meant for them.
export function holdOff() {
  deafUntil = Date.now() + HOLD_OFF_MS;
}

// The last press is kept across a reload, since a double click can outlast the page.
// Only a control marked `data-repeats` takes a second press at once, and only after its own.
// A stray press counts as the last too, so the page stays deaf until a drumming has stopped.
function isStray(control, press, withinMs, isAlike) {
  const [now, last, repeats] = [Date.now(), keptInTab.get("press"), "repeats" in control.dataset];
  const isEcho = last && Math.abs(now - last.at) < withinMs && isAlike(last);
  const stray = repeats ? isEcho && last.id !== control.id : isEcho || now < deafUntil;
  keptInTab.set("press", { ...press, id: stray ? last?.id : control.id, at: now });
  return stray;
}

function swallow(event) {
  if (event.cancelable) event.preventDefault();
  event.stopImmediatePropagation();
}

function isPlainKey(event) {
  const steering = event.target.matches("input, select") && event.key.startsWith("Arrow");
  const modified = event.ctrlKey || event.metaKey || event.altKey;
  return !(modified || steering || document.querySelector("dialog[open]"));
}

// Whether a key may act on the game, which a lesson covers.
export const isShortcut = (event) => isPlainKey(event) && $("lesson").hidden;

function buttonFor(event) {
  if (["Enter", " "].includes(event.key)) return event.target.closest("button, a, dialog");
  const buttons = isPlainKey(event) ? [...document.querySelectorAll("button[data-key]")] : [];
  const isInReach = (button) => button.offsetParent && !button.closest("[inert]");
  return buttons.find((each) => each.dataset.key === event.key.toLowerCase() && isInReach(each));
}

function onKey(event) {
  const [button, { key }] = [buttonFor(event), event];
  aim = {};
  if (!button || button.disabled) return;
  const isHeld = event.repeat && !("repeats" in button.dataset);
  if (isHeld || isStray(button, { key }, SAME_KEY_MS, (last) => last.key === key)) return swallow(event);
  if (button.dataset.key === key.toLowerCase()) {
    event.preventDefault();
    button.click();
  }
}

const controlAt = ({ target }) => target.closest("label") ?? target.closest("button, a, input, [data-repeats]");

function onPointerDown(event) {
  const [control, { clientX: x, clientY: y }] = [controlAt(event), event];
  const isNear = (last) => Math.hypot(x - last.x, y - last.y) < SAME_CLICK_PX;
  aim = { control, isStray: control && isStray(control, { x, y }, SAME_CLICK_MS, isNear) };
  const last = keptInTab.get("press"); // a drumming goes on while its button is away
  if (!control && last && Date.now() - last.at < SAME_CLICK_MS && isNear(last)) keptInTab.set("press", { ...last, at: Date.now() });
  aim.values = [event.target, ...(control?.children ?? [])].map((each) => [each, each.value]);
  if (aim.isStray) swallow(event);
}

// A finger's click goes to whatever lies under it when it lifts.
function onRestOfPress(event) {
  const control = controlAt(event);
  if (control && event.detail > 0 && (control !== aim.control || aim.isStray)) swallow(event); // 0: by a key
}

// A slider follows a finger whatever is done with the press, so it is put back.
function onInput(event) {
  if (!aim.isStray || controlAt(event) !== aim.control) return;
  event.target.value = new Map(aim.values).get(event.target) ?? event.target.value;
  swallow(event);
}

addEventListener("keydown", onKey);
const guards = { pointerdown: onPointerDown, mousedown: onRestOfPress, click: onRestOfPress, input: onInput };
for (const [kind, guard] of Object.entries(guards)) addEventListener(kind, guard, { capture: true });
