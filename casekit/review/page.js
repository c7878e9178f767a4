"use strict";
// Users' texts and class names reach the page only through textContent.

const $ = id => document.getElementById(id);
const token = new URLSearchParams(location.search).get("token");
const MOST_LISTED = 200; // typing narrows the rest
const page = {
  classes: [],
  reviewer: sessionStorage.getItem("reviewer"),
  queue: sessionStorage.getItem("queue") || "measure",
  item: null,
  chosen: [], // in the measure queue, the classes picked so far
  leftOut: new Set(), // in a pattern, the rows that the decision is not for
  matches: [],
  cursor: -1,
};

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

const simplified = text => text.normalize("NFKD").replace(/\p{M}/gu, "").replaceAll("_", " ").toLowerCase();
const nameOf = index => element("b", page.classes[index].name);
const filedUnder = item => (item.catch_all ? element("b", item.catch_all) : nameOf(item.label));

// ---- Talking to the server

async function call(path, body) {
  const options = { headers: { "X-Token": token, "Content-Type": "application/json" } };
  let response;
  try {
    response = await fetch(path, body ? { ...options, method: "POST", body: JSON.stringify(body) } : options);
  } catch {
    throw new Error("The server has stopped, so that was not saved. Earlier answers are. Run `casekit review` again.");
  }
  const answer = await response.json().catch(() => ({}));
  if (!response.ok) throw new Error(answer.error || "The server refused this page. Open the address that it printed.");
  return answer;
}

let busy = false;
let acts = 0;
const typedAhead = [];

// One request at a time. Keys pressed meanwhile wait, so that each one acts on the row that it was meant for.
async function act(path, body) {
  busy = true;
  acts += 1;
  try {
    show(await call(path, body));
  } catch (error) {
    typedAhead.length = 0;
    complain(error.message);
  }
  busy = false;
  while (typedAhead.length && !busy) typedAhead.shift()();
}

function complain(message) {
  $("problem").textContent = message || "";
  $("problem").hidden = !message;
}

function answer(classes) {
  const rows = page.item.rows.filter(row => !page.leftOut.has(row));
  if (rows.length) act("/api/answer", { reviewer: page.reviewer, queue: page.queue, rows, classes });
}

const open = queue => act(`/api/state?queue=${queue}`);
const undo = () => act("/api/undo", { reviewer: page.reviewer });

// ---- Showing

let polling;

function show(state) {
  showProgress(state);
  if (!state.queue) return;
  Object.assign(page, { queue: state.queue, item: state.item, chosen: [], leftOut: new Set() });
  sessionStorage.setItem("queue", page.queue);
  for (const tab of document.querySelectorAll("[data-queue]")) tab.ariaPressed = tab.dataset.queue === page.queue;
  $("names").replaceChildren(...state.reviewers.map(name => new Option(name)));
  $("search").value = "";
  showItem();
  $("texts").scrollTop = 0;
}

function showProgress({ progress, behind, problem }) {
  complain(problem);
  $("headline").textContent = `${progress.headline}.`;
  $("outlook").textContent = progress.outlook;
  $("counts").textContent =
    `${progress.measured} blind answers · ${progress.settled} rows settled · ${progress.rejected} labels rejected. ` +
    "Every answer is saved. For the corrected file: casekit fix -o FILE";
  $("scale").hidden = progress.rate === null;
  const end = progress.high > 0.5 ? 1 : 0.5;
  $("scale").title = `0 to ${100 * end}%`;
  $("interval").style.left = `${(100 * progress.low) / end}%`;
  $("interval").style.width = `${(100 * (progress.high - progress.low)) / end}%`;
  $("point").style.left = `${(100 * progress.rate) / end}%`;
  clearTimeout(polling);
  if (behind && !problem) polling = setTimeout(catchUp, 200);
}

// The figures follow an answer by a moment. A queue that had run dry may have been refilled by then.
async function catchUp() {
  const asOf = acts;
  const state = await call(page.item ? "/api/state" : `/api/state?queue=${page.queue}`).catch(() => null);
  if (state && acts === asOf && !busy) show(state);
}

function showItem() {
  const { item, queue } = page;
  $("choosing").hidden = !item;
  $("question").replaceChildren(...question());
  $("texts").replaceChildren(...(item?.texts || []).map(queue === "patterns" ? member : text => element("p", text)));
  if (item?.reason) $("texts").append(element("p", element("small", `A judge says: ${item.reason}`)));
  for (const paragraph of $("texts").children) paragraph.dir = "auto";
  $("actions").replaceChildren(...actions().map(({ shown, label, run }) => button(run, element("kbd", shown), " ", ...label)));
  $("search").placeholder = queue === "measure" ? "Type a class, then Enter" : "Or type another class, then Enter";
  showClasses();
  if (page.reviewer) $("search").focus({ preventScroll: true });
}

function question() {
  const { item, queue } = page;
  if (!item) return [queue === "patterns" ? "No pattern of contested rows is left." : "Nothing is left in this queue."];
  if (queue === "measure") return ["Under which classes could this reasonably be filed? Choose every one that fits."];
  const reading = item.suggested < 0 ? [] : [queue === "patterns" ? " read as " : ", and reads as ", nameOf(item.suggested)];
  if (queue !== "patterns") return ["Filed under ", filedUnder(item), ...reading];
  return [`${item.alike} filed as `, nameOf(item.label), ...reading, `. Your decision settles the ${item.rows.length} shown.`];
}

function member(text, place) {
  const paragraph = element("p", element("kbd", `Alt ${place + 1}`), " ", text);
  paragraph.className = page.leftOut.has(page.item.rows[place]) ? "member out" : "member";
  paragraph.title = "Leave this row out of the decision, or take it back in";
  paragraph.onclick = () => toggle(place);
  return paragraph;
}

function toggle(place) {
  const row = page.item?.rows[place];
  if (page.queue === "patterns" && row !== undefined && !page.leftOut.delete(row)) page.leftOut.add(row);
  showItem();
}

function button(run, ...children) {
  const made = element("button", ...children);
  made.onclick = () => busy || run();
  return made;
}

// `key` works while the search box is empty, so that it never eats a letter; `alt` works at any time.
function actions() {
  const { item, queue } = page;
  const always = [{ alt: "KeyU", shown: "Alt U", label: ["Undo"], run: undo }];
  if (!item) return always;
  const none = { alt: "KeyN", shown: "Alt N", label: ["No class fits"], run: () => answer([]) };
  const unsure = { key: "?", shown: "?", label: ["Cannot tell"], run: () => answer(null) };
  if (queue === "measure") {
    const done = { shown: "Enter", label: ["Done, next row"], run: () => page.chosen.length && answer(page.chosen) };
    return [done, none, unsure, ...always];
  }
  const keep = { key: "ArrowLeft", shown: "←", label: ["Keep ", filedUnder(item)], run: () => answer(item.catch_all ? [] : [item.label]) };
  if (item.suggested < 0) return [keep, none, unsure, ...always];
  const run = () => answer([item.suggested]);
  return [keep, { key: "ArrowRight", shown: "→", label: ["Accept ", nameOf(item.suggested)], run }, none, unsure, ...always];
}

// ---- Choosing a class

function showClasses() {
  const typed = simplified($("search").value).trim();
  const words = typed.split(/\s+/);
  const rank = ({ key, about }) =>
    [key === typed, key.startsWith(typed), words.every(word => key.includes(word)), words.every(word => about.includes(word))].indexOf(true);
  page.matches = page.classes
    .map((own, index) => ({ index, rank: rank(own) }))
    .filter(({ index, rank }) => rank >= 0 && !page.chosen.includes(index))
    .sort((a, b) => a.rank - b.rank)
    .slice(0, MOST_LISTED)
    .map(({ index }) => index);
  $("classes").replaceChildren(...page.matches.map(option));
  $("classes").scrollTop = 0;
  $("chosen").replaceChildren(...page.chosen.map(index => button(() => unpick(index), nameOf(index), " ×")));
  moveCursor(typed && page.matches.length ? 0 : -1);
}

function option(index) {
  const { name, description } = page.classes[index];
  const made = element("li", name, ...(description ? [element("small", description)] : []));
  Object.assign(made, { id: `class-${index}`, role: "option", onclick: () => busy || pick(index) });
  return made;
}

function moveCursor(to) {
  const options = $("classes").children;
  options[page.cursor]?.removeAttribute("aria-selected");
  page.cursor = Math.max(-1, Math.min(to, options.length - 1));
  options[page.cursor]?.setAttribute("aria-selected", "true");
  options[page.cursor]?.scrollIntoView({ block: "nearest" });
  $("search").setAttribute("aria-activedescendant", options[page.cursor]?.id || "");
}

function pick(index) {
  if (page.queue !== "measure") return answer([index]);
  page.chosen.push(index);
  $("search").value = "";
  showItem();
}

function unpick(index) {
  page.chosen = page.chosen.filter(own => own !== index);
  showItem();
}

// ---- Keys

const QUEUE_KEYS = { KeyM: "measure", KeyW: "fix", KeyP: "patterns", KeyC: "catch-alls" };

// What a key does now, or nothing if it is the browser's.
function commandFor({ key, code, altKey, ctrlKey, metaKey }) {
  const empty = !$("search").value;
  if (ctrlKey || metaKey) return !altKey && key === "z" && empty ? undo : null;
  if (altKey) {
    if (QUEUE_KEYS[code]) return () => open(QUEUE_KEYS[code]);
    if (code === "KeyR") return askName;
    if (/^Digit[1-9]$/.test(code)) return () => toggle(code.at(-1) - 1);
    return actions().find(action => action.alt === code)?.run;
  }
  const direct = empty && actions().find(action => action.key === key);
  if (direct) return direct.run;
  if (!page.item) return null;
  if (key === "ArrowDown" || key === "ArrowUp") return () => moveCursor(page.cursor + (key === "ArrowDown" ? 1 : -1));
  if (key === "PageDown" || key === "PageUp") return () => $("texts").scrollBy(0, key === "PageDown" ? 250 : -250);
  if (key === "Escape") return () => (($("search").value = ""), showClasses());
  if (key === "Backspace" && empty) return () => unpick(page.chosen.at(-1));
  if (key === "Enter" && page.cursor >= 0) return () => pick(page.matches[page.cursor]);
  if (key === "Enter" && empty && page.chosen.length) return () => answer(page.chosen);
  return null;
}

function replay(event) {
  const command = commandFor(event);
  if (command) return command();
  if (event.key.length > 1 || event.altKey || event.ctrlKey || event.metaKey) return;
  $("search").value += event.key;
  showClasses();
}

document.addEventListener("keydown", event => {
  const onButton = event.target.tagName === "BUTTON" && ["Enter", " "].includes(event.key);
  if (!$("naming").hidden || event.isComposing || onButton || event.key === "Tab") return;
  const command = busy ? () => typedAhead.push(() => replay(event)) : commandFor(event);
  if (!command) return $("search").focus();
  event.preventDefault();
  // A key that is held down must not answer row after row.
  if (!event.repeat || /^(Arrow(Up|Down)|Page)/.test(event.key)) command();
});

// ---- Starting

function askName() {
  $("naming").hidden = false;
  document.querySelector("main").hidden = true;
  $("name").value = "";
  $("name").focus();
}

function start(reviewer) {
  page.reviewer = $("reviewer").textContent = reviewer;
  sessionStorage.setItem("reviewer", reviewer);
  $("naming").hidden = true;
  document.querySelector("main").hidden = false;
  showItem();
}

$("naming").onsubmit = event => {
  event.preventDefault();
  if ($("name").value.trim()) start($("name").value.trim());
};
$("who").onclick = askName;
$("search").oninput = showClasses;
for (const tab of document.querySelectorAll("[data-queue]")) tab.onclick = () => busy || open(tab.dataset.queue);

call("/api/rubric").then(async ({ classes, reviewer }) => {
  page.classes = classes.map(own => ({ ...own, key: simplified(own.name), about: simplified(`${own.name} ${own.description}`) }));
  await open(page.queue);
  const known = page.reviewer || reviewer;
  known ? start(known) : askName();
}, error => complain(error.message));
