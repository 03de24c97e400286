// Picking a table from those that the server offers.

import { openReview } from "./coach.js";
import { isExplaining } from "./lessons.js";
import { kept } from "./memory.js";
import { openDialog, setPaused } from "./pace.js";
import { $, element } from "./page.js";
import { watch } from "./replay.js";
import { ask, startOver } from "./server.js";

const [FEWEST, MOST] = [2, 16];

function tile(group, value, { title, blurb }, chosen) {
  const input = { type: "radio", name: group, value, checked: value === chosen };
  const words = [element("b", "", title), element("span", "", blurb)];
  return element("label", "tile", Object.assign(element("input", ""), input), ...words);
}

function houseRule({ name, title, meaning, choices, value }) {
  const options = Object.keys(choices).map((label) => new Option(label, label, false, choices[label] === value));
  const words = element("span", "", title, element("small", "", meaning));
  return element("label", "", words, Object.assign(element("select", "", ...options), { name }));
}

function finishedGame({ number, summary }) {
  const button = (label, onclick) => Object.assign(element("button", "", label), { type: "button", onclick });
  const replay = button("Replay", () => watch(number, { index: 0, seat: null }));
  return element("li", "", element("span", "", summary), replay, button("Coach", () => openReview(number, watch)));
}

// `status` is of the game that is on, if any.
export async function openLobby(status) {
  setPaused(true);
  const [offers, form] = [await ask("offers"), $("picks").elements];
  const isSeated = status.mode === "play";

  function showGame() {
    const game = offers.games.find((each) => each.name === form.game.value);
    $("levels").replaceChildren(...game.levels.map((level) => tile("level", level.title, level, game.level)));
    $("house-rules").replaceChildren(...game.rules.map(houseRule));
    $("levels").onchange = () => (game.level = form.level.value);
    $("house-rules").onchange = () => {
      for (const rule of game.rules) rule.value = rule.choices[form[rule.name].value];
      const isOff = (name) => game.rules.some((rule) => rule.name === name && !rule.choices[form[name].value]);
      for (const { name, needs } of game.rules) form[name].parentNode.hidden = isOff(needs);
    };
    $("house-rules").onchange();
  }

  $("games").replaceChildren(...offers.games.map((game) => tile("game", game.name, game, offers.game)));
  $("games").onchange = showGame;
  showGame();
  form.players.replaceChildren();
  for (let n = FEWEST; n <= MOST; n++) form.players.add(new Option(n, n, false, n === offers.players));
  form.explain.checked = isExplaining();
  $("stay").hidden = !isSeated;
  $("finished").replaceChildren(...offers.finished.map(finishedGame));
  $("finished-title").hidden = !offers.finished.length;
  $("lobby-note").textContent = isSeated && !status.over ? "Dealing ends the game that is on." : "";
  $("lobby").onclose = () => isSeated || $("lobby").showModal();

  $("picks").onsubmit = async (event) => {
    event.preventDefault();
    kept.set("explain", form.explain.checked);
    const rules = [...$("house-rules").querySelectorAll("select")].map((each) => [each.name, each.value]);
    $("deal").disabled = true;
    $("lobby-note").textContent = "Shuffling… The very first game takes a while to get ready.";
    try {
      const [game, level, players] = [form.game.value, form.level.value, Number(form.players.value)];
      await ask("sit", { game, level, players, rules: Object.fromEntries(rules) });
      await startOver();
    } catch (error) {
      $("lobby-note").textContent = error.message;
      $("deal").disabled = false;
    }
  };
  openDialog("lobby");
}
