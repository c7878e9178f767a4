"use strict";
// What the page's scripts share. Users' texts and class names reach the page only as text nodes.

const $ = id => document.getElementById(id);
const token = new URLSearchParams(location.hash.slice(1)).get("token");
addEventListener("hashchange", () => location.reload()); // another link was opened in this tab

// The id is stored only while the page is away, so that it lasts through a reload and a duplicated tab gets its own.
const tab = sessionStorage.getItem("tab") || crypto.randomUUID();
addEventListener("pageshow", () => sessionStorage.removeItem("tab"));
addEventListener("pagehide", () => sessionStorage.setItem("tab", tab));

const page = {
  edition: -1, // of the corpus that `classes`, `several` and `adding` are from
  classes: new Map(),
  several: false, // whether rows have several labels
  adding: {}, // what a new class needs, or why there can be none
  queues: [],
  reviewer: null,
  owner: false, // whether this is who started the server. Nobody else sees what has the class "owner-only"
  team: false, // whether the link says who is reviewing
  queue: sessionStorage.getItem("queue"),
  item: null,
  choices: [], // the item's, and those that search has added
  ticked: new Set(),
  toggled: [], // the unsaved ticks and rows left out, each as the function that takes it back
  leftOut: new Set(),
  texts: new Map(), // the start of each that this page has shown, by id
  busy: false,
};

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children.filter(Boolean));
  return made;
}

// The second click of a double click would land on the next row.
function onClick(target, run) {
  target.onclick = event => {
    if (event.detail) target.blur(); // or Enter would press it again
    if (event.detail < 2 && !page.busy) run();
  };
  return target;
}

const button = (run, ...children) => onClick(element("button", ...children), run);

// Draws only when `content` has changed, so that a poll takes neither a selection nor the focus away.
function redraw(target, content, draw) {
  const drawn = JSON.stringify(content);
  if (drawn === target.dataset.drawn) return;
  target.dataset.drawn = drawn;
  draw();
}

// What the reviewer did has failed. It stays until they close it, or an answer is saved.
function showError(message) {
  $("error").firstChild.textContent = message || "";
  $("error").hidden = !message;
  if (message) $("error").scrollIntoView({ block: "nearest" });
}

// Something is wrong now. It goes when that is over.
function showProblem(message) {
  $("problem").textContent = message || "";
  $("problem").hidden = !message;
}

async function request(path, body, options = {}) {
  const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
  const posting = body && { method: "POST", body: JSON.stringify(body) };
  const response = await fetch(`.${path}`, { headers, ...posting, ...options }).catch(() => null); // a proxy may add a prefix
  if (!response || response.status > 501) { // which is how a proxy says so
    throw new Error("casekit has stopped, so nothing new is saved. Earlier answers are safe, and are here when it is started again.");
  }
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({}));
  throw new Error(error || "casekit refused that, so nothing was saved. Open the address that it printed when it started.");
}

const get = async path => (await request(path)).json();
const post = async (path, body) => (await request(path, { tab, reviewer: page.reviewer, ...body })).json();

// With a codebook, a class's code comes before its name.
const titled = name => page.classes.get(name)?.title || name;
const titles = names => names.map(titled).join(", ");

// A class with its code, parent and description.
function described(name) {
  const { code, parent, description } = page.classes.get(name) || {};
  const details = [titled(name) === name && code, parent && `in ${parent}`, description].filter(Boolean);
  return element("span", titled(name), element("small", details.join(" · ")));
}
