// Slapping in real time. The page times the user's hand, and the server decides what it is worth.

import { showHint } from "./coach.js";
import { sweepPile } from "./motion.js";
import { isPaused, linger, onPause, pace, setPaused, unpaused, usePauseButton } from "./pace.js";
import { $, offer, prompt, waitFor } from "./page.js";
import { holdOff, isShortcut } from "./presses.js";
import { ask } from "./server.js";

const [WAIT, SLAP, POUNCE] = [0, 1, 2];
const FASTEST_EYE_MS = 180; // a slap sooner than this was meant for the card before
const SAME_SLAP_MS = 600;
const LONGEST_MS = 60_000;

export function hands({ rules }) {
  const buttons = ["slap", rules.pounce && "pounce", "hint", "pause"];
  let shown = null; // the moment on screen, until the game is over
  let open = null; // while its card can be slapped: since when its clock has run, and `answer`
  let lastSlapAt = -Infinity;
  let wantsHint = false;

  const isPouncing = () => $("pounce").ariaPressed === "true";
  // `spent` is the time that the card was on screen before a pause or a reload.
  const timeOnCard = (now) => (shown.notes.spent ?? 0) + (open.since === null ? 0 : now - open.since);

  function show(moment, frame) {
    shown = moment;
    moment.show(frame);
    offer(...(moment.isOut ? ["skip", "pause"] : buttons));
  }

  function slap({ timeStamp }) {
    if (!shown || shown.isOut || $("slap").disabled || !$("lesson").hidden) return;
    if (open && timeOnCard(timeStamp) >= FASTEST_EYE_MS) {
      const ms = Math.min(Math.round(timeOnCard(timeStamp)), LONGEST_MS);
      lastSlapAt = timeStamp;
      close({ action: SLAP, ms, paused: shown.notes.paused });
      setPaused(false);
    } else if (timeStamp - lastSlapAt > SAME_SLAP_MS) {
      const isBarred = shown.frame.scene.places[0].tags.includes("barred");
      prompt(isBarred ? "You are barred until this pile is taken." : "Too late for that card. The slap cost nothing.");
    }
  }

  function close(message) {
    clearTimeout(open.timer);
    open.answer(message);
    open = null;
    $("pounce").ariaPressed = false;
  }

  function runClock() {
    open.since = performance.now();
    open.timer = setTimeout(() => {
      const pounces = isPouncing() && shown.status.legal.includes(POUNCE);
      if (isPouncing() && !pounces) prompt("No pounce: no card comes after this one.");
      close({ action: pounces ? POUNCE : WAIT });
    }, pace());
    waitFor("move");
  }

  function stopClock() {
    if (open.since === null) return;
    Object.assign(shown.notes, { spent: timeOnCard(performance.now()), paused: true });
    shown.keep();
    clearTimeout(open.timer);
    open.since = null;
    waitFor("go");
  }

  async function giveHint() {
    wantsHint = false;
    setPaused(true);
    const hint = await ask("hint", { turn: shown.status.turn });
    if (!open || hint.turn !== shown.status.turn) return;
    shown.notes.spent = Math.max(shown.notes.spent ?? 0, FASTEST_EYE_MS);
    $("slap").disabled = false;
    showHint(hint, hint.moves[0].action === SLAP ? "" : "Go carries on.");
  }

  onPause((paused) => {
    $("felt").classList.toggle("paused", paused);
    $("slap").disabled = paused;
    if (open && paused) stopClock();
    else if (open && open.since === null) runClock();
  });

  // While the game runs, the space bar slaps wherever the focus is.
  const isSlapKey = (event) => event.key === " " && isShortcut(event) && shown && !$("slap").disabled;
  for (const kind of ["keydown", "keyup"]) {
    const onKey = (event) => {
      if (!isSlapKey(event) && !(event.key === "Enter" && event.target === $("slap"))) return;
      event.preventDefault();
      event.stopPropagation();
      if (kind === "keydown" && !event.repeat) slap(event);
    };
    addEventListener(kind, onKey, { capture: true });
  }
  $("slap").onpointerdown = $("centre").onpointerdown = slap;
  $("pounce").onclick = () => {
    $("pounce").ariaPressed = !isPouncing();
    prompt(isPouncing() ? "You will pounce on the next card." : "The pounce is called off.");
  };
  $("hint").onclick = () => (open ? giveHint() : (wantsHint = true));
  document.onvisibilitychange = () => document.hidden && setPaused(true);
  onpagehide = () => setPaused(true);
  usePauseButton("Go");
  setPaused(true);

  return {
    picksCards: false,
    async choose(moment, teach) {
      const { frame, notes } = moment;
      if (isPaused() && !notes.paused) {
        show(moment, covered(frame));
        await teach();
        prompt("Press Go when you are ready. To slap, press Slap or the pile itself.");
        $("pause").focus();
        await unpaused();
      }
      show(moment);
      return new Promise((answer) => {
        open = { since: null, answer };
        if (isPaused()) waitFor("go");
        else runClock();
        if (wantsHint) giveHint();
      });
    },
    // A card's lessons wait until it can no longer be slapped, so that none spoils a race.
    async moved(moment, teach) {
      if (moment?.status.legal.length && (await teach(moment.frame))) await linger(0.5);
      await unpaused();
    },
    async linger(moment, teach) {
      show(moment);
      await teach(moment.frame);
      await linger(moment.frame.beats * (moment.isOut ? 0.5 : 1));
      if (moment.frame.is_recap) await sweepPile();
    },
    finish() {
      shown = null;
      holdOff();
    },
  };
}

// The frame without its newest card, which must not be seen before its clock runs.
function covered({ scene }) {
  const places = scene.places.map((place) => ({ ...place, tags: [], active: false }));
  return { scene: { ...scene, places, middle: scene.middle.with(-1, null), caption: "" }, news: "", lines: [] };
}
