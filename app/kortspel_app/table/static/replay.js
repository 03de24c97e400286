// Stepping through a recorded game.

import { $, ask, prompt } from "./page.js";
import { draw, setLog } from "./table.js";

export function replay(opening) {
  const everyone = new Option("all cards open", "");
  $("viewpoint").append(everyone, ...opening.names.map((name, seat) => new Option(name, seat)));
  $("viewpoint").value = opening.seat ?? "";
  $("position").max = opening.length - 1;

  function show({ frame, names, seat, log, index, length }) {
    draw(frame.scene, names, seat ?? 0, false);
    setLog(log, frame.lines.length);
    prompt(`Frame ${index + 1} of ${length}`);
  }

  let latest = 0;
  async function go(steps) {
    $("position").valueAsNumber += steps;
    const seat = $("viewpoint").value === "" ? null : Number($("viewpoint").value);
    const request = ++latest;
    const status = await ask("frame", { index: $("position").valueAsNumber, seat });
    if (request === latest) show(status);
  }

  $("back").onclick = () => go(-1);
  $("forward").onclick = () => go(1);
  $("position").oninput = $("viewpoint").onchange = () => go(0);
  show(opening);
}
