// The keys. No character saves an answer, and whatever is no tick or command goes into the search, where Enter saves nothing.

const PAUSE = 350; // milliseconds without a further letter, after which one letter is a command
let digits = ""; // those that made the latest ticks, one after the other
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
  if (!page.item || page.item.group) return hold("", { run: () => null }); // with no box, the rest of the word is dropped too
  takeBackTicks(ticking() ? 0 : page.toggled.length); // a single choice is about to be replaced
  $("search").value = text;
  $("search").focus();
}

function actionFor(key) {
  const queue = page.queues.find(each => each.key === key);
  if (queue) return { run: () => openQueue(queue.name) };
  if (key === "u") return page.toggled.length ? { run: undoTick } : { label: "Undo", run: undoAnswer, saves: true };
  const always = { h: () => $("history-search").focus(), d: page.owner && download, r: !page.team && askName };
  return actions().find(action => action.keys.includes(key)) || (always[key] && { run: always[key] });
}

// A digit that numbers a choice ticks it. Any other shows that a code or some text is being typed.
function typeDigit(digit) {
  const name = page.choices[digit - 1];
  if (!name) return searchDigits(digit);
  mark(name, digits + digit);
  if (mayBeACode()) $("message").textContent = `${digits} may be a code. Press Shift+Enter to save what is ticked, or / to find the code.`;
}

function searchDigits(next = "") {
  const typed = digits + next;
  takeBackTicks(digits.length);
  $("message").textContent = "";
  startSearch(typed);
}

// Two ticks are too common to ask about.
function mayBeACode() {
  return digits.length > (ticking() ? 2 : 1) && [...page.classes.values()].some(({ code, name }) => (code || name).startsWith(digits));
}

function escape() {
  if (release()) return;
  if (!$("classes").hidden || $("search").value) return closeSearch();
  if (page.item?.earlier) openQueue(page.queue);
}

// What a key does now, or nothing if it is the browser's. Letters go by what they type, and so suit any layout.
function commandFor({ key, code, target, shiftKey }) {
  if (target === $("search")) return searchCommand(key);
  if (target === $("history-search")) return historyCommand(key);
  if (key === "Escape") return escape;
  if (held && key === "Enter") return runHeld;
  if (target.closest("button, summary") && ["Enter", " "].includes(key)) return null;
  if (target.closest("input, textarea, select")) return null;

  const isCharacter = [...key].length === 1;
  // On AZERTY, the digits' keys type other signs unless Shift is held.
  const [digit] = /^\d$/.exec(key) || (!shiftKey && /(?<=^Digit)\d$/.exec(code)) || [];
  if (held && isCharacter && key !== "/") return () => startSearch(held.key + key);
  if (digit) return page.item && !page.item.group && (() => typeDigit(digit));
  const action = (shiftKey && actionFor(`shift+${key.toLowerCase()}`)) || actionFor(key.toLowerCase());
  if (key === "/") return action?.run || (() => startSearch(""));
  if (action && isCharacter) return () => hold(key, action);
  if (action) return held?.timer ? runHeld : action.run;
  return isCharacter && key !== " " ? () => startSearch(key) : null;
}

document.addEventListener("keydown", event => {
  if (event.repeat && event.key === "Enter") return event.preventDefault();
  if (isHandingOver()) return event.key === "Escape" && page.reviewer && start(page.reviewer);
  const composing = event.isComposing || event.keyCode === 229; // Safari ends a composition with such an Enter
  if (document.querySelector("dialog[open]") || composing || event.ctrlKey || event.metaKey || event.altKey) return;
  const command = tableCommand(event) || commandFor(event);
  if (!command) return;
  event.preventDefault();
  const repeated = event.repeat && !["ArrowUp", "ArrowDown"].includes(event.key); // it must not answer row after row
  if (!page.busy && !repeated) command();
});
