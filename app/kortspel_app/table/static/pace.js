// How long things stay on the table, and pausing.

import { kept } from "./memory.js";
import { $, sleep, waitFor } from "./page.js";

const changes = new EventTarget();
let paused = false;

export const pace = () => Number($("pace").value);
export const isPaused = () => paused;
export const onPause = (listener) => changes.addEventListener("change", () => listener(paused));

export function setPaused(value) {
  paused = value;
  changes.dispatchEvent(new Event("change"));
}

export async function unpaused() {
  while (paused) {
    waitFor("go");
    await new Promise((done) => changes.addEventListener("change", done, { once: true }));
  }
}

export async function linger(beats) {
  do {
    await unpaused();
    waitFor("clock");
    await sleep(beats * pace());
    beats = 0.5; // after a pause, time to get ready
  } while (paused);
}

export function openDialog(id) {
  setPaused(true);
  $(id).showModal();
}

export function usePauseButton(labelToGoOn) {
  $("pause").onclick = () => setPaused(!paused);
  onPause(() => ($("pause-label").textContent = paused ? labelToGoOn : "Pause"));
}

$("pace").value = kept.get("pace") ?? $("pace").value;
$("pace").oninput = () => {
  kept.set("pace", pace());
  $("pace-value").value = `${(pace() / 1000).toFixed(2)} s`;
};
$("pace").oninput();
