// Small helpers for the page and for talking to the server.

export const $ = (id) => document.getElementById(id);

export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children); // strings become text, never markup
  return made;
}

export const sleep = (ms) => new Promise((done) => setTimeout(done, ms));

export function prompt(text) {
  $("prompt").textContent = text;
}

export function complain(text) {
  $("error").textContent = text;
  $("error").hidden = !text;
}

// A reply with `stale` is the game as it now stands: the message came too late.
export async function ask(path, message) {
  const post = message && { method: "POST", body: JSON.stringify(message) };
  const response = await fetch(`api/${path}`, post).catch(() => {
    throw new Error("The server has stopped.");
  });
  const reply = await response.json();
  if (response.status === 409) return { ...reply, stale: true };
  if (!response.ok) throw new Error(reply.error);
  return reply;
}

export function isShortcut(event) {
  const steering = event.target.matches("input, select") && event.key.startsWith("Arrow");
  return !(event.ctrlKey || event.metaKey || event.altKey || steering);
}
