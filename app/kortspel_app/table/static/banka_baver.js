// Slapping in real time. The page times the user's hand, and the server decides what it is worth.

import { askForHint, showHint } from "./coach.js";
import { sweepPile } from "./motion.js";
import { isPaused, linger, onPause, pace, setPaused, unpaused, usePauseButton } from "./pace.js";
import { $, offer, prompt, waitFor } from "./page.js";
import { holdOff, isShortcut } from "./presses.js";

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
  let sentPounce = null; // once its window has closed: "landing", or "dropped" by the user's own slap

  const isPouncing = () => Boolean(open && shown.notes.pounce);
  // `spent` is the time that the card was on screen before a pause or a reload.
  const timeOnCard = (now) => (shown.notes.spent ?? 0) + (open.since === null ? 0 : now - open.since);

  function show(moment, frame) {
    if (moment.isOut && shown && !shown.isOut) holdOff();
    shown = moment;
    moment.show(frame);
    $("paused").hidden = !(isPaused() && !frame);
    offer(...(moment.isOut ? ["skip", "pause"] : buttons));
    if (sentPounce === "dropped") prompt("Your slap called the pounce off.");
    const { topics, is_recap } = moment.frame;
    if (sentPounce === "dropped" || (!frame && (is_recap || topics.includes("lay")))) sentPounce = null;
    showPounce();
  }

  // A pounce is chosen while a card is open, and lands on the next one. So only then is it offered.
  function showPounce() {
    $("pounce").disabled = !(open && shown.status.legal.includes(POUNCE));
    const isArmed = isPouncing() || sentPounce === "landing";
    $("pounce").ariaPressed = isArmed;
    if (isArmed) prompt("You will pounce on the next card, unless a slap takes the pile first.");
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
    if (isPouncing()) sentPounce = message.action === POUNCE ? "landing" : "dropped";
    open.answer(message);
    open = null;
    showPounce();
  }

  function runClock() {
    open.since = performance.now();
    const stay = Math.max(pace(), shown.status.least_window_ms);
    open.timer = setTimeout(() => close({ action: isPouncing() ? POUNCE : WAIT }), stay);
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
    const asked = open;
    const hint = await askForHint(shown.status.turn, open.teach, () => open === asked && isPaused());
    if (!hint) return;
    shown.notes.spent = Math.max(shown.notes.spent ?? 0, FASTEST_EYE_MS);
    $("slap").disabled = false;
    showHint(hint, ["Press Go to carry on.", "Press Slap.", "Press Pounce, and then Go."][hint.moves[0].action]);
  }

  onPause((paused) => {
    $("paused").hidden = !(paused && shown);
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
    shown.notes.pounce = !isPouncing();
    shown.keep();
    prompt("The pounce is called off.");
    showPounce();
  };
  $("hint").onclick = () => (open ? giveHint() : (wantsHint = true));
  document.onvisibilitychange = () => document.hidden && setPaused(true);
  onpagehide = () => setPaused(true);
  addEventListener("close", () => shown && $("pause").focus(), { capture: true });
  usePauseButton("Go");
  setPaused(true);

  return {
    picksCards: false,
    async choose(moment, teach) {
      const { frame, notes } = moment;
      if (isPaused() && !notes.paused && !notes.pounce) {
        show(moment, covered(frame));
        await teach();
        prompt("Press Go when you are ready. To slap, press Slap or the pile itself.");
        $("pause").focus();
        await unpaused();
      }
      show(moment);
      return new Promise((answer) => {
        open = { since: null, teach, answer };
        showPounce();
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
      $("paused").hidden = true;
      holdOff();
    },
  };
}

// The frame without its newest card, which must not be seen before its clock runs.
function covered({ scene }) {
  const places = scene.places.map((place) => ({ ...place, tags: [], active: false }));
  return { scene: { ...scene, places, middle: scene.middle.with(-1, null), caption: "" }, news: "", lines: [] };
}
