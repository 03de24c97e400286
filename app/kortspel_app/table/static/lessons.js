// The rules: each part when it first matters, and all of them on request. The server words them.

import { picture } from "./cards.js";
import { kept } from "./memory.js";
import { openDialog } from "./pace.js";
import { $, coverControls, element, pressed, waitFor } from "./page.js";
import { holdOff } from "./presses.js";

export const isExplaining = () => kept.get("explain") ?? true;

export const partsOf = ({ title, text, pictures }) => [
  element("h3", "", title),
  element("p", "", text),
  element("div", "pictures", ...pictures.map(picture)),
];

// Gives a function that explains those of a frame's topics that are new, one at a time.
export function teacher(game, lessons) {
  const key = `learnt in ${game}`;
  const learnt = () => kept.get(key) ?? [];
  $("rules-body").replaceChildren(...lessons.map((each) => element("section", "", ...partsOf(each))));
  $("show-rules").onclick = () => openDialog("rules");
  $("relearn").onclick = () => {
    kept.set(key, []);
    kept.set("explain", true);
    $("rules").close();
  };

  async function explain(lesson) {
    // Once play has begun the table is the picture, and must not be covered.
    const pictures = lesson.topic === "opening" ? lesson.pictures : [];
    $("lesson-body").replaceChildren(...partsOf({ ...lesson, pictures }));
    coverControls(true);
    $("learnt").focus();
    holdOff();
    waitFor("reader");
    await Promise.race([pressed("learnt"), pressed("no-lessons").then(() => kept.set("explain", false))]);
    kept.set(key, [...learnt(), lesson.title]);
    coverControls(false);
  }

  // Resolves to whether there was anything to explain.
  return async function teach(frame) {
    const tags = frame?.scene?.places.flatMap((place) => place.tags) ?? [];
    const topics = ["opening", ...(frame?.topics ?? []), ...tags];
    const due = lessons.filter(({ topic, title }) => topics.includes(topic) && !learnt().includes(title));
    const explains = due.length > 0 && isExplaining();
    for (const lesson of due) if (isExplaining()) await explain(lesson);
    return explains;
  };
}
