// Small helpers for the page.

export const $ = (id) => document.getElementById(id);

export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children); // strings become text, never markup
  return made;
}

export const sleep = (ms) => new Promise((done) => setTimeout(done, ms));
export const pressed = (id) => new Promise((done) => ($(id).onclick = done));

// Phones draw a suit as an emoji unless it is marked as text.
export const plain = (text) => text.replace(/[♣♦♥♠]/g, "$&\uFE0E");

// What the user may do now. What happened is the news, and that comes with each frame.
export function prompt(text) {
  $("prompt").textContent = plain(text);
}

// It lies over the top of the page, and over any dialog, so that it is always in view.
export function complain(text) {
  (document.querySelector("dialog[open]") ?? document.body).prepend($("error"));
  $("error").textContent = text;
  $("error").hidden = !text;
}

// Shows these buttons under the table, and no others.
export function offer(...ids) {
  for (const button of $("controls").children) button.hidden = !ids.includes(button.id);
}

// Shows the lesson in place of the controls, which no key or tap then reaches.
export function coverControls(isCovered) {
  $("lesson").hidden = !isCovered;
  $("controls").inert = isCovered;
}

// Says what the page is waiting for: "server", "clock", "go", "move", "reader" or "nothing".
export function waitFor(what) {
  document.body.dataset.awaits = what;
}
