// Talking to the server. Whenever the page has lost track, it reloads and then says why.

import { kept, keptInTab } from "./memory.js";
import { $, complain, sleep, waitFor } from "./page.js";

const RUN = "Kortspel-Run"; // names one run of the server
const RETRY_MS = 500;
const SLOW_MS = 2000;
const STOPPED = `The server has stopped. Start it again on port ${location.port}, and this page will come back.`;
const RESTARTED = "The server was restarted, so the game that was here is gone. This is what it has now.";
const OTHER_TAB = "The game went on in another tab. This is where it stands.";

const never = new Promise(() => {});
let run = null;
let leaving = false;
const overdue = new Set();

export function startOver(notice = "", address = location.pathname + location.search) {
  if (!leaving) {
    leaving = true;
    waitFor("server");
    keptInTab.set("notice", notice);
    location.replace(address);
  }
  return never;
}

// A new entry in the browser's history. It waits for the server, to spare the browser's error page.
export async function visit(address) {
  await ask("status");
  leaving = true;
  waitFor("server");
  location.assign(address);
}

// The browser's Back may bring the page back as it was left, long out of date.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

async function waitForServer() {
  complain(STOPPED);
  const answers = () => fetch("api/status").then(() => true, () => false);
  waitFor("nothing");
  do await sleep(RETRY_MS);
  while (!(await answers()));
  return startOver();
}

// Says so while an answer is overdue.
function watched(answer) {
  const timer = setTimeout(() => {
    overdue.add(answer);
    $("slow").hidden = false;
  }, SLOW_MS);
  return answer.finally(() => {
    clearTimeout(timer);
    overdue.delete(answer);
    $("slow").hidden = !overdue.size;
  });
}

// Resolves only if the page and the server still agree on the game.
export async function ask(path, message) {
  const request = { headers: run ? { [RUN]: run } : {} };
  if (message) Object.assign(request, { method: "POST", body: JSON.stringify(message) });
  const response = await watched(fetch(`api/${path}`, request)).catch(() => (leaving ? never : waitForServer()));
  if (leaving) return never;
  if (response.status === 409) return startOver(response.headers.has(RUN) ? OTHER_TAB : "");
  if (!run) await meet(response.headers.get(RUN));
  if (response.status >= 500) throw new Error("The server failed. Its terminal says why.");
  const reply = await response.json();
  if (!response.ok) throw new Error(reply.error);
  return reply;
}

function meet(name) {
  const before = keptInTab.get("run");
  keptInTab.set("run", (run = name));
  if (before && before !== run) return startOver(RESTARTED, "/");
  complain(keptInTab.get("notice") ?? "");
  keptInTab.set("notice", "");
}

// A place in a game or a replay, which is forgotten when the server is restarted.
export function bookmark(name) {
  return {
    get: () => (kept.get(name)?.run === run ? kept.get(name) : {}),
    set: (place) => kept.set(name, { ...place, run }),
  };
}

// Asks about one finished game, by its number.
export const about = (game) => (path, message) => ask(`last/${path}?game=${game}`, message);

export async function saveRecord(game) {
  const record = new Blob([JSON.stringify(await about(game)("record"))], { type: "application/json" });
  const link = { href: URL.createObjectURL(record), download: "game.json" };
  Object.assign(document.createElement("a"), link).click();
}
