// The keys. No character saves an answer, and letters that follow each other are a search, so stray typing does no harm.

const PAUSE = 350; // milliseconds without a further letter, after which one letter is a command
let digits = ""; // those that were typed one after the other
let held = null; // a letter that may be a command or the start of a word: { key, action, timer }

function release() {
  const was = held;
  held = null;
  clearTimeout(was?.timer);
  $("work").ariaBusy = page.busy;
  if (was?.action.saves) {
    $("message").textContent = "";
    showControls();
  }
  return was;
}

function runHeld() {
  const { action } = release();
  if (!page.busy) action.run();
}

// One that saves or undoes an answer waits for Enter, however slowly somebody types.
function hold(key, action) {
  release();
  held = { key, action, timer: action.saves ? null : setTimeout(runHeld, PAUSE) };
  $("work").ariaBusy = !action.saves;
  if (!action.saves) return;
  showControls();
  $("message").textContent = `Press Enter for “${action.label}”.`;
}

function startSearch(text) {
  release();
  if (!page.item || page.item.group) return;
  $("search").value = text;
  $("search").focus();
}

function actionFor(key) {
  const queue = page.queues.find(each => each.key === key);
  if (queue) return { run: () => openQueue(queue.name) };
  if (key === "u") return page.toggled.length ? { run: undoTick } : { label: "Undo", run: undoAnswer, saves: true };
  const always = { h: () => $("history-search").focus(), d: download, r: askName };
  return actions().find(action => action.keys.includes(key)) || (always[key] && { run: always[key] });
}

// Digits number the choices, until they can only be a code. Two may still be two ticks.
function typeDigit(digit) {
  digits += digit;
  const isLong = digits.length > (ticking() ? 2 : 1) || digit === "0";
  if (!(isLong && [...page.classes.values()].some(({ code, name }) => (code || name).startsWith(digits)))) return pickNumber(digit - 1);
  for (const { flip } of page.toggled.splice(1 - digits.length || Infinity)) flip();
  if (!ticking()) page.ticked.clear();
  showControls();
  startSearch(digits);
}

function escape() {
  if (release()) return;
  if (!$("classes").hidden || $("search").value) return closeSearch();
  if (page.item?.earlier) openQueue(page.queue);
}

// What a key does now, or nothing if it is the browser's. Letters go by what they type, and so suit any layout.
function commandFor({ key, code, target, shiftKey }) {
  // On AZERTY, the digits' keys type other signs unless Shift is held.
  const [digit] = /^\d$/.exec(key) || /(?<=^Digit)\d$/.exec(code) || [];
  if (!digit) digits = "";
  if (target === $("search")) return searchCommand(key);
  if (target === $("history-search")) return historyCommand(key);
  if (key === "Escape") return escape;
  if (held && key === "Enter") return runHeld;
  if (target.closest("button, summary") && ["Enter", " "].includes(key)) return null;
  if (key === "/") return () => startSearch("");

  const isCharacter = [...key].length === 1;
  if (held && isCharacter && key !== held.key) return () => startSearch(held.key + key);
  if (digit) return page.item && !page.item.group && (() => typeDigit(digit));
  const action = (shiftKey && actionFor(`shift+${key.toLowerCase()}`)) || actionFor(key.toLowerCase());
  if (action && isCharacter) return () => hold(key, action);
  if (action) return held?.timer ? runHeld : action.run;
  return /^\p{L}$/u.test(key) ? () => startSearch(key) : null;
}

document.addEventListener("keydown", event => {
  if (event.repeat && event.key === "Enter") return event.preventDefault();
  if (!$("naming").hidden) return event.key === "Escape" && page.reviewer && start(page.reviewer);
  const composing = event.isComposing || event.keyCode === 229; // Safari ends a composition with such an Enter
  if (document.querySelector("dialog[open]") || composing || event.ctrlKey || event.metaKey || event.altKey) return;
  const command = (typeof tableCommand === "function" && tableCommand(event)) || commandFor(event);
  if (!command) return;
  event.preventDefault();
  const repeated = event.repeat && !["ArrowUp", "ArrowDown"].includes(event.key); // it must not answer row after row
  if (!page.busy && !repeated) command();
});
