// Slapping in real time. The server decides what a slap is worth.

import { $, isShortcut, prompt, sleep } from "./page.js";
import { pace } from "./play.js";

const [WAIT, SLAP, POUNCE] = [0, 1, 2];
const RECAP_PACES = 1.8;
const INSTRUCTIONS = "Slap a match with the space bar or a tap. Hold P to pounce on the next card.";

// The table itself shows which card was laid.
const newsIn = (frame) => frame.lines.filter((line) => !/ laid \S+$/.test(line)).join(" ");

export function hands() {
  let paused, onResume;
  let open = null; // while the user may slap: when the card showed, and how to close the window

  function setPaused(value) {
    paused = value;
    $("felt").classList.toggle("paused", paused);
    $("pause-label").textContent = paused ? "Go" : "Pause";
    $("slap").disabled = paused;
    if (paused) open?.close(null);
    else onResume?.();
  }

  async function whilePaused() {
    if (!paused) return;
    prompt(`Press Go when you are ready. ${INSTRUCTIONS}`);
    await new Promise((resolve) => (onResume = resolve));
    prompt("");
  }

  function slap(event) {
    // A press from before the card showed was meant for the last one.
    if (open && event.timeStamp >= open.since) {
      open.close({ action: SLAP, ms: Math.round(event.timeStamp - open.since) });
    }
  }

  const hold = (held) => ($("pounce").ariaPressed = held);

  // Resolves to the user's message, or to null if the game was paused first.
  async function oneWindow(legal) {
    await new Promise(requestAnimationFrame); // the card is painted in this frame
    if (paused) return null;
    return new Promise((resolve) => {
      const timer = setTimeout(() => {
        const pouncing = $("pounce").ariaPressed === "true" && legal.includes(POUNCE);
        close({ action: pouncing ? POUNCE : WAIT });
      }, pace());
      function close(message) {
        clearTimeout(timer);
        open = null;
        resolve(message);
      }
      open = { since: performance.now(), close };
    });
  }

  addEventListener("keydown", (event) => {
    if (!isShortcut(event)) return;
    if (event.key === " " && !paused) {
      event.preventDefault();
      if (!event.repeat) slap(event);
    }
    if (event.key.toLowerCase() === "p") hold(true);
  });
  addEventListener("keyup", (event) => {
    if (event.key === " " && !paused) event.preventDefault();
    if (event.key.toLowerCase() === "p") hold(false);
  });
  $("slap").onpointerdown = $("middle").onpointerdown = slap;
  $("slap").onkeydown = (event) => event.key === "Enter" && !event.repeat && slap(event);
  $("pounce").onpointerdown = () => hold(true);
  $("pounce").onpointerup = $("pounce").onpointerleave = window.onblur = () => hold(false);
  $("pounce").oncontextmenu = (event) => event.preventDefault();
  $("pause").onclick = () => setPaused(!paused);
  document.onvisibilitychange = () => document.hidden && setPaused(true);
  setPaused(true);

  let lastNews = "";
  let games = 0; // so that a window of an abandoned game does not open again
  return {
    picksCards: false,
    rest(startingOver) {
      if (!startingOver) return;
      games += 1;
      lastNews = "";
      setPaused(true);
    },
    async choose(status) {
      const news = newsIn(status.frame);
      const thisGame = games;
      while (thisGame === games) {
        await whilePaused();
        prompt(news || lastNews || INSTRUCTIONS);
        const message = await oneWindow(status.legal);
        if (message) return message;
      }
    },
    async linger(frame) {
      await whilePaused();
      prompt(newsIn(frame));
      if (frame.is_recap) lastNews = newsIn(frame);
      await sleep(pace() * (frame.is_recap ? RECAP_PACES : 0.5));
    },
  };
}
