// Starts what the server has: the lobby, a game or a replay. Changing to another reloads the page.

import { teacher } from "./lessons.js";
import { openLobby } from "./lobby.js";
import { openDialog } from "./pace.js";
import { $, complain, waitFor } from "./page.js";
import { play } from "./play.js";
import { replay } from "./replay.js";
import { about, ask, startOver } from "./server.js";

function fail(error) {
  complain(error.message);
  waitFor("nothing");
}

async function start() {
  const query = new URLSearchParams(location.search);
  const watched = query.has("watch") ? query.get("watch") || (await ask("offers")).finished[0]?.number || "" : null;
  const askHere = watched === null ? ask : about(watched);
  const status = await askHere("opening").catch((error) =>
    watched === null ? Promise.reject(error) : startOver(error.message, "/"),
  );
  if (status.mode === "lobby") {
    await openLobby(status);
    return complain($("error").textContent);
  }

  // Everything is fetched first, so that no control shows before it works.
  const teach = teacher(status.game, await askHere("lessons"));
  const controls = status.mode === "play" && (await import(`./${status.game}.js`));
  document.title = $("title").textContent = status.title;
  $("level").textContent = status.level ?? "Replay";
  for (const part of document.querySelectorAll("header, main > *")) part.hidden = false;
  return controls ? play(status, controls.hands(status), teach) : replay(status, askHere, watched && Number(watched));
}

addEventListener("unhandledrejection", (event) => fail(event.reason));
$("error").onclick = () => complain("");
for (const button of document.querySelectorAll("[data-closes]")) {
  button.onclick = () => button.closest("dialog").close();
}
// A small screen has no room for the side panel, and lends it to a dialog.
$("show-side").onclick = () => {
  $("drawer").prepend($("side"));
  openDialog("drawer");
};
$("drawer").onclose = () => document.querySelector("main").append($("side"));
addEventListener("close", () => document.body.prepend($("error")), { capture: true });

start().catch(fail);
