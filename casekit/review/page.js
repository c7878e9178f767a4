// The row, its answers and the keys.

const isBlind = () => page.item.label === null;
const isPattern = () => page.item.rows.length > 1;
// Whether a choice is ticked, and Enter ends the row. Otherwise choosing is the answer.
const ticking = () => isBlind() || (page.several && !isPattern());

// ---- Acting

// One request at a time. Keys and clicks that come meanwhile are dropped: they were not meant for the next row.
async function act(path, body) {
  page.busy = true;
  $("work").ariaBusy = true;
  try {
    const state = await post(path, body);
    await showFigures(state);
    if (state.queue) showItem(state.queue, state.item);
    $("message").textContent = state.message || (page.item?.earlier ? `You answered: ${page.item.earlier.said}.` : "");
    await new Promise(painted => (document.hidden ? painted() : requestAnimationFrame(painted)));
    showHistory();
  } catch (error) {
    complain(error.message);
  }
  page.busy = false;
  $("work").ariaBusy = false;
}

const openQueue = queue => page.reviewer && act("/api/next", { queue });

function answer(classes) {
  act("/api/answer", { queue: page.queue, ticket: page.item.ticket, classes, left_out: [...page.leftOut] });
}

function toggle(set, member, what) {
  const flip = () => set.delete(member) || set.add(member);
  flip();
  page.toggled.push({ flip, what });
  $("message").textContent = "";
  showControls();
}

const choose = name => (ticking() ? toggle(page.ticked, name, `the change to ${titled(name)}`) : answer([name]));
const leaveOut = place => toggle(page.leftOut, place, `the change to row ${place + 1}`);

function done() {
  const classes = [...page.ticked].filter(name => page.ticked.size === 1 || !page.classes.get(name)?.catch_all);
  if (classes.length) return answer(classes);
  $("message").textContent = "Nothing is ticked. Press / to find the right class, or N if no class fits.";
}

function undo() {
  const last = page.toggled.pop();
  if (!last) return act("/api/undo", { queue: page.queue });
  last.flip();
  showControls();
  $("message").textContent = `Took back ${last.what}.`;
}

// ---- Showing

async function showFigures({ edition, progress, behind, problem }) {
  if (edition !== page.edition) await setUp();
  complain(problem);
  showProgress(progress);
  clearTimeout(page.polling);
  page.polling = setTimeout(catchUp, behind && !problem ? 250 : 1000);
}

// The figures follow an answer by a moment, and other people's answers and edits too.
async function catchUp() {
  try {
    const figures = await get("/api/figures");
    const reread = figures.edition !== page.edition;
    await showFigures(figures);
    if (page.busy || !$("naming").hidden) return;
    const stale = reread && page.item && !page.toggled.length && page.choices.some(name => !page.classes.has(name));
    if (stale || !page.item) await refill();
  } catch (error) {
    complain(error.message);
    page.polling = setTimeout(catchUp, 3000);
  }
}

// Unlike `act`, this leaves the keys working: an empty queue is asked again every second.
async function refill() {
  const { queue } = page;
  const { waiting } = await post("/api/waiting", { queue });
  if (!page.busy && queue === page.queue && (waiting || page.item)) openQueue(queue);
}

function showItem(queue, item) {
  const earlier = item?.earlier?.classes;
  Object.assign(page, { queue, item, toggled: [], leftOut: new Set() });
  page.choices = [...new Set([...(item?.choices || []), ...(earlier || [])])];
  page.ticked = new Set(item && ticking() ? earlier || item.labels : []);
  sessionStorage.setItem("queue", queue);
  for (const link of $("queues").children) link.ariaPressed = link.dataset.queue === queue;
  $("texts").replaceChildren(...(item ? item.rows.map(article) : [element("p", "Nothing is left in this queue.")]));
  $("texts").className = item && isPattern() ? "several" : "";
  $("texts").scrollTop = 0;
  $("question").replaceChildren(...question());
  $("question").className = item?.second_look ? "second-look" : "";
  $("remark").textContent = item?.remark || "";
  $("question").hidden = $("finding").hidden = !item;
  document.activeElement.blur();
  closeSearch();
  showControls();
  if ($("work").getBoundingClientRect().top < 0) scrollTo(0, 0);
}

function article({ id, text, copies, whole }, place) {
  const about = element("small", `Row ${id}`, copies > 1 && ` · ${copies} rows have this text`);
  const rest = whole && element("details", element("summary", "Show the whole text"), element("p", whole));
  const body = element("div", about, Object.assign(element("p", text), { dir: "auto" }), rest);
  const leaving = isPattern() && button(() => leaveOut(place), element("kbd", `${place + 1}`), " Leave out");
  return element("article", leaving, body);
}

function question() {
  const { item } = page;
  if (!item || isBlind()) return [item?.question || ""];
  const reading = item.suggested && !item.second_look ? [", and reads as ", element("b", titled(item.suggested))] : [];
  const among = item.labels.length > 1 ? [` (among ${titles(item.labels)})`] : [];
  return [item.second_look ? "Second look. This is filed under " : "Filed under ", element("b", titled(item.label)), ...among, ...reading, `. ${item.question}`];
}

function showControls() {
  const focused = [...$("choices").children].indexOf(document.activeElement);
  const choices = page.item && !isPattern() ? page.choices : [];
  $("choices").replaceChildren(
    ...choices.map((name, place) => {
      const made = button(() => choose(name), place < 9 && element("kbd", `${place + 1}`), described(name));
      if (ticking()) made.ariaPressed = page.ticked.has(name);
      return made;
    }),
  );
  $("choices").children[focused]?.focus();
  [...$("texts").querySelectorAll("article:has(button)")].forEach((row, place) => {
    row.className = page.leftOut.has(place) ? "out" : "";
    row.querySelector("button").ariaPressed = page.leftOut.has(place);
  });
  $("actions").replaceChildren(
    ...actions().map(({ shown, label, run, primary }) =>
      Object.assign(button(run, element("kbd", shown), ` ${label}`), { className: primary ? "primary" : "" }),
    ),
  );
}

function actions() {
  const { item } = page;
  const undoing = { keys: ["u"], shown: "U", label: "Undo", run: undo };
  if (!item) return [undoing];
  const others = [
    { keys: ["n"], shown: "N", label: "No class fits", run: () => answer([]) },
    { keys: ["c", "?"], shown: "C", label: "Cannot tell", run: () => answer(null) },
    undoing,
  ];
  const ending = { keys: ["enter"], shown: "Enter", label: "Done", run: done, primary: true };
  if (isBlind()) return [ending, ...others];
  const kept = item.labels.filter(name => page.classes.has(name) && !page.classes.get(name).catch_all);
  const proposed = item.proposal?.length ? `Change to ${titles(item.proposal)}` : "It does not fit";
  return [
    ticking() && ending,
    { keys: ["arrowleft"], shown: "←", label: `Keep ${titles(item.labels)}`, run: () => answer(kept) },
    item.proposal && { keys: ["arrowright"], shown: "→", label: proposed, run: () => answer(item.proposal) },
    ...others,
  ].filter(Boolean);
}

// ---- Keys

// What a key does now, or nothing if it is the browser's. Letters go by what they type, and so suit any layout.
function commandFor({ key, code, target }) {
  if (target === $("search")) return searchCommand(key);
  if (target === $("history-search")) return historyCommand(key);
  if (target.closest("button, summary") && ["Enter", " "].includes(key)) return null;
  const letter = key.toLowerCase();
  const queue = page.queues.find(each => each.key === letter);
  const find = page.item && (() => $("search").focus());
  const always = { "/": find, s: find, h: () => $("history-search").focus(), d: download, r: askName };
  const named = actions().find(action => action.keys.includes(letter))?.run || always[letter];
  if (named || queue) return named || (() => openQueue(queue.name));
  // On AZERTY, the digits' keys type other signs unless Shift is held.
  const place = (/^[1-9]$/.exec(key) || /(?<=^Digit)[1-9]$/.exec(code))?.[0] - 1;
  if (!page.item || Number.isNaN(place)) return null;
  if (isPattern()) return place < page.item.rows.length ? () => leaveOut(place) : null;
  return place < page.choices.length ? () => choose(page.choices[place]) : null;
}

document.addEventListener("keydown", event => {
  const composing = event.isComposing || event.keyCode === 229; // Safari ends a composition with such an Enter
  if (!$("naming").hidden || composing || event.ctrlKey || event.metaKey || event.altKey) return;
  const command = commandFor(event);
  if (!command) return;
  event.preventDefault();
  const held = event.repeat && !["ArrowUp", "ArrowDown"].includes(event.key); // it must not answer row after row
  if (!page.busy && !held) command();
});

// ---- Starting

async function setUp() {
  const { edition, classes, several, queues, reviewers, reviewer } = await get("/api/setup");
  Object.assign(page, { edition, several, queues, classes: new Map(classes.map(item => [item.name, searchable(item)])) });
  $("names").replaceChildren(...reviewers.map(name => new Option(name)));
  $("queues").replaceChildren(
    ...queues.map(({ name, title, key }) => {
      const made = button(() => openQueue(name), element("kbd", key.toUpperCase()), ` ${title}`);
      made.dataset.queue = name;
      made.ariaPressed = name === page.queue;
      return made;
    }),
  );
  return reviewer;
}

// Who has this tab. It lasts through a reload, and not into another run of the server on the same port.
const REVIEWER = `reviewer ${token}`;

function askName() {
  sessionStorage.setItem(REVIEWER, "");
  $("naming").hidden = false;
  $("work").hidden = true;
  $("name").value = "";
  $("name").focus();
}

function start(reviewer) {
  page.reviewer = $("reviewer").textContent = reviewer;
  sessionStorage.setItem(REVIEWER, reviewer);
  $("naming").hidden = true;
  $("work").hidden = false;
  openQueue(page.queue);
}

$("naming").onsubmit = event => {
  event.preventDefault();
  if ($("name").value.trim()) start($("name").value.trim());
};
onClick($("who"), askName);
onClick($("download"), download);
addEventListener("pagehide", () => request("/api/leave", { tab }, { keepalive: true }).catch(() => null));

setUp()
  .then(named => {
    const reviewer = sessionStorage.getItem(REVIEWER) ?? named;
    reviewer ? start(reviewer) : askName();
    return catchUp();
  })
  .catch(error => complain(error.message));
