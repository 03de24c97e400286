import { $, ask, complain, isShortcut } from "./page.js";
import { play } from "./play.js";
import { replay } from "./replay.js";

addEventListener("unhandledrejection", (event) => complain(event.reason.message));

addEventListener("keydown", (event) => {
  if (!isShortcut(event)) return;
  const key = event.key.toLowerCase();
  const buttons = [...document.querySelectorAll("button[data-key]")];
  const button = buttons.find((each) => each.dataset.key === key && each.offsetParent);
  if (button && (!event.repeat || key.startsWith("arrow"))) {
    event.preventDefault();
    button.click();
  }
});

const status = await ask("status");
// Everything is fetched first, so that no control shows before it works.
const controls = status.mode === "play" && (await import(`./${status.game}.js`));
document.title = $("title").textContent = status.title;
for (const part of document.querySelectorAll("[data-mode]")) {
  const { mode, game = status.game } = part.dataset;
  part.hidden = mode !== status.mode || game !== status.game;
}
if (controls) play(status, controls.hands());
else replay(status);
