// Watching a recorded game: that of `kortspel replay`, or the one just played.

import { openReview } from "./coach.js";
import { isPaused, linger, onPause, setPaused, unpaused, usePauseButton } from "./pace.js";
import { $, offer, prompt } from "./page.js";
import { bookmark, saveRecord, visit } from "./server.js";
import { draw, setLog } from "./table.js";

const place = bookmark("replay");

export function watch(game, start) {
  place.set({ game, ...start });
  return visit(`/?watch=${game}`);
}

// `game` is the number of a game that was played here, or null for a file.
export async function replay(opening, ask, game) {
  const { names, length, chapter, chapters } = opening;
  const start = { index: 0, seat: opening.seat, ...(place.get().game === game && place.get()) };
  const word = chapter[0].toUpperCase() + chapter.slice(1);
  const at = () => $("position").valueAsNumber;
  let frame = opening.frame;
  let latest = 0;

  async function goTo(wanted) {
    $("position").value = wanted; // the slider keeps it in range
    const [index, request] = [at(), ++latest];
    const seat = $("viewpoint").value === "" ? null : Number($("viewpoint").value);
    place.set({ game, index, seat });
    const status = await ask("frame", { index, seat });
    if (request !== latest) return;
    frame = status.frame;
    draw(frame, names, seat ?? 0, false);
    setLog(status.log, frame.lines.length);
    const number = chapters.findLastIndex((first) => first <= index) + 1;
    prompt(`${word} ${number} of ${chapters.length}. Frame ${index + 1} of ${length}.`);
  }

  function byHand(index) {
    setPaused(true);
    return goTo(index);
  }

  $("viewpoint").append(new Option("all cards open", ""), ...names.map((name, seat) => new Option(name, seat)));
  $("viewpoint").value = start.seat < names.length ? (start.seat ?? "") : "";
  $("position").max = length - 1;
  for (const label of document.querySelectorAll(".chapter")) label.textContent = word;
  $("back").onclick = () => byHand(at() - 1);
  $("forward").onclick = () => byHand(at() + 1);
  $("earlier").onclick = () => goTo(chapters.findLast((first) => first < at()) ?? 0);
  $("later").onclick = () => goTo(chapters.find((first) => first > at()) ?? length - 1);
  $("position").oninput = () => byHand(at());
  $("viewpoint").onchange = () => goTo(at());
  $("save").onclick = () => saveRecord(game);
  $("show-review").onclick = () => openReview(game, watch);
  $("leave").onclick = () => visit("/");
  usePauseButton("Play");
  setPaused(!start.playing);
  onPause((paused) => !paused && at() === length - 1 && goTo(0));

  await goTo(start.index);
  $("scrubber").hidden = false;
  $("leave").hidden = !game;
  offer("earlier", "back", "pause", "forward", "later");
  if (game) $("side").prepend(...["show-review", "save"].map((id) => Object.assign($(id), { hidden: false })));

  for (;;) {
    await unpaused();
    await linger(frame.beats);
    await goTo(at() + 1);
    if (at() === length - 1 && !isPaused()) setPaused(true);
  }
}
