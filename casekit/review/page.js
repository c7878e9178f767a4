// The row and its answers.

const isBlind = () => page.item.label === null;
// Whether several choices can be ticked. Otherwise one choice is the whole answer.
const ticking = () => isBlind() || page.several;
const firstTicks = () => (page.item && ticking() ? page.item.earlier?.classes || ownClasses() : []);
// What the row has now. A move that stands counts, though the file does not have it yet.
const ownClasses = () => page.item.moved_to || (page.item.excluded ? [] : page.item.labels);
const isHandingOver = () => !$("naming").hidden;

// ---- Acting

// One request at a time. Keys and clicks that come meanwhile are dropped: they were not meant for the next row.
async function whileBusy(work) {
  page.busy = true;
  release();
  try {
    await work();
  } catch (error) {
    showError(error.message);
  }
  page.busy = false;
  $("work").ariaBusy = false;
}

// During a hand-over, nobody can say who is pressing.
const act = (path, body) =>
  isHandingOver() ||
  whileBusy(async () => {
    const state = await post(path, body);
    if (path === "/api/answer") showError(null);
    await showFigures(state);
    if (state.queue) showItem(state.queue, state.item);
    showLast(state.last);
    const earlier = page.item?.earlier;
    $("message").textContent = state.message || (earlier ? `You answered: ${earlier.said}. Escape leaves it so.` : "");
    await new Promise(painted => (document.hidden ? painted() : requestAnimationFrame(painted)));
    showHistory();
  });

const openQueue = queue => page.reviewer && act("/api/next", { queue });

function answer(classes, by_rule = false) {
  act("/api/answer", { queue: page.queue, ticket: page.item.ticket, classes, by_rule });
}

// This only marks a choice, and Enter saves it.
function mark(name, digitsSoFar = "") {
  release();
  digits = digitsSoFar;
  page.toggled.push({ before: new Set(page.ticked), name });
  if (!ticking()) page.ticked.clear();
  if (!page.ticked.delete(name)) page.ticked.add(name);
  $("message").textContent = "";
  showControls();
}

// A second look comes amid the rows of Measure, where a click only ticks, so there it saves nothing either.
const choose = name => (ticking() || page.item.second_look ? mark(name) : answer([name]));

// A catch-all is for a row that has no other class.
const withoutCatchAlls = names => names.filter(name => names.length === 1 || !page.classes.get(name)?.catch_all);

function done() {
  const classes = withoutCatchAlls([...page.ticked]);
  if (classes.length) return answer(classes);
  $("message").textContent = "Nothing is ticked. Type the name of the right category, or choose “No category fits”.";
}

// These classes, with the ticks that were made or taken off since the row appeared.
function withTicks(classes) {
  if (!ticking()) return classes;
  const first = firstTicks();
  const kept = classes.filter(name => page.ticked.has(name) || !first.includes(name));
  return withoutCatchAlls([...new Set([...kept, ...[...page.ticked].filter(name => !first.includes(name))])]);
}

// Returns the earliest of those that it took back.
function takeBackTicks(count) {
  const [earliest] = page.toggled.splice(page.toggled.length - count);
  digits = "";
  if (earliest) page.ticked = earliest.before;
  showControls();
  return earliest;
}

function undoTick() {
  $("message").textContent = `Took back the change to ${titled(takeBackTicks(1).name)}.`;
}

const undoAnswer = () => act("/api/undo", { queue: page.queue });

// ---- Showing

async function showFigures({ edition, progress, queues, lost, class_names, behind, judging, problem }) {
  if (edition !== page.edition) await setUp();
  page.queues = queues;
  showProblem(problem);
  showLostClasses(lost, class_names);
  showProgress(progress, judging);
  showQueues();
  clearTimeout(page.polling);
  page.polling = setTimeout(catchUp, behind && !problem ? 250 : 1000);
}

// The figures follow an answer by a moment, and other people's answers and edits too.
async function catchUp() {
  try {
    const figures = await get("/api/figures");
    const reread = figures.edition !== page.edition;
    await showFigures(figures);
    if (reread) showHistory();
    if (page.busy || isHandingOver()) return;
    if (!page.item) await refill();
    else if (offersALostClass()) await askAgain();
  } catch (error) {
    showProblem(error.message);
    page.polling = setTimeout(catchUp, 3000);
  }
}

function offersALostClass() {
  const offered = [...page.choices, ...(page.item.excluded ? [] : page.item.labels)];
  return page.itemEdition !== page.edition && offered.some(name => !page.classes.has(name));
}

function askAgain() {
  page.itemEdition = page.edition; // once, even if it fails
  return act("/api/again", { queue: page.queue, ticket: page.item.ticket });
}

// Unlike `act`, this leaves the keys working: an empty queue is asked again every second.
async function refill() {
  const { queue } = page;
  const { waiting } = await post("/api/waiting", { queue });
  if (!page.busy && queue === page.queue && waiting && !page.item) openQueue(queue);
}

function showItem(queue, item) {
  Object.assign(page, { queue, item, toggled: [], itemEdition: page.edition });
  page.choices = [...new Set([...(item?.choices || []), ...(item?.earlier?.classes || [])])];
  page.ticked = new Set(firstTicks());
  digits = "";
  sessionStorage.setItem("queue", queue);
  for (const { id, text } of item?.rows || []) page.texts.set(id, text.slice(0, 200));
  $("texts").replaceChildren(...(item && !item.group ? item.rows.map(article) : []));
  $("row").hidden = Boolean(item?.group);
  $("texts").scrollTop = $("work").scrollTop = 0;
  $("question").replaceChildren(...question());
  $("question").className = item?.second_look ? "second-look" : "";
  $("remark").textContent = item?.remark || "";
  $("texts").hidden = $("question").hidden = $("finding").hidden = !item;
  document.activeElement.blur();
  closeSearch();
  showControls();
  showQueues();
  showTable(item?.group ? item : null);
  if ($("work").getBoundingClientRect().top < 0) $("work").scrollIntoView();
}

function showLast(last) {
  $("last").hidden = !last;
  if (!last) return;
  $("about").hidden = true;
  $("last").firstChild.replaceChildren(`Saved. ${last.about}: `, element("b", last.said), element("small", page.texts.get(last.id)));
}

function article(row) {
  const { id, text, copies, whole } = row;
  const about = element("small", `Row ${id}`, copies > 1 && ` · ${copies} rows have this text`);
  const rest = whole && element("details", element("summary", "Show the whole text"), element("p", whole));
  const beside = !isBlind() && element("div", shownColumns(row), " ", noteButton(row));
  return element("article", about, Object.assign(element("p", text), { dir: "auto" }), rest, beside);
}

const suggestsAChange = () => !page.item.moved_to?.includes(page.item.suggested);

function question() {
  const { item } = page;
  if (!item || isBlind()) return [item?.question || ""];
  const instead = item.suggested ? [", but may belong under ", element("b", titled(item.suggested))] : [];
  if (item.moved_to) return ["This was moved to ", element("b", titles(item.moved_to)), ...(suggestsAChange() ? instead : []), ". Is that right?"];
  if (item.unlabelled) return ["This has no category. It may belong under ", element("b", titled(item.suggested)), ". Which fits?"];
  const opening = item.second_look ? "Second look. This is filed under " : "Filed under ";
  const among = item.labels.length > 1 ? [` (among ${titles(item.labels)})`] : [];
  const other = item.second_look ? [] : instead;
  return [opening, element("b", titled(item.label)), ...among, ...other, `. ${item.question}`];
}

function showControls() {
  const focused = [...$("choices").children].indexOf(document.activeElement);
  const choices = page.item && !page.item.group ? page.choices : [];
  $("choices").replaceChildren(
    ...choices.map((name, place) => {
      const made = button(() => choose(name), place < 9 && element("kbd", `${place + 1}`), described(name));
      return Object.assign(made, { ariaPressed: page.ticked.has(name) });
    }),
  );
  $("choices").children[focused]?.focus();
  $("actions").replaceChildren(
    ...actions().map(({ shown, label, run, primary }) => {
      const isNext = held?.action.saves ? held.action.label === label : primary;
      return Object.assign(button(run, element("kbd", shown), ` ${label}`), { className: isNext ? "primary" : "" });
    }),
  );
  $("help").textContent = actions().map(action => action.help).filter(Boolean).join(" ");
  showWhetherMoreChoices();
}

// A line-up's choices count as seen, so none may be out of sight without a sign.
function showWhetherMoreChoices() {
  const covered = $("choices").getBoundingClientRect().bottom - 1 > $("controls").getBoundingClientRect().top;
  $("controls").classList.toggle("covers-choices", covered);
}

function actions() {
  const { item } = page;
  if (!item || item.group) return [];
  const noneFits = {
    keys: ["n"],
    shown: "N",
    label: "No category fits",
    help: "“No category fits”: the text is clear, but the list has nothing for it.",
    run: () => answer([]),
    saves: true,
  };
  const cannotTell = {
    keys: ["c", "?"],
    shown: "C",
    label: "Cannot tell",
    help: "“Cannot tell”: the text says too little, or you are not sure.",
    run: () => answer(null),
    saves: true,
  };
  const saving = ticking() || !page.ticked.size ? "Done" : `Save: ${titles([...page.ticked])}`;
  const ending = { keys: ["enter"], shown: "Enter", label: saving, run: done, primary: true };
  // Whoever meant the one would save the other by habit, so Enter alone does neither.
  if (mayBeACode()) {
    const finding = { keys: ["/"], shown: "/", label: `Find the code ${digits}`, run: () => searchDigits() };
    return [{ ...ending, keys: ["shift+enter"], shown: "Shift Enter" }, finding];
  }
  if (isBlind()) return [ending, noneFits, cannotTell];

  const kept = withTicks(ownClasses());
  const keeping = { keys: ["arrowleft"], shown: "←", label: `Keep ${titles(kept.length ? kept : item.labels)}`, run: () => answer(kept) };
  const ruling = {
    keys: ["shift+arrowleft"],
    shown: "Shift ←",
    label: "We file it there",
    help: "“Keep”: the category fits the text. “We file it there”: a stranger would not guess it, but it is your house rule.",
    run: () => answer(kept, true),
  };
  const marked = !ticking() && page.ticked.size > 0 && [...page.ticked];
  const moved = marked ? !kept.includes(marked[0]) && marked : item.proposal && suggestsAChange() && withTicks(item.proposal);
  const moving = { keys: ["arrowright"], shown: "→", label: moved?.length ? `Move to ${titles(moved)}` : "It does not fit", run: () => answer(moved) };
  return [
    (ticking() || marked || item.second_look) && ending,
    (kept.length > 0 || (item.excluded && !item.unlabelled)) && keeping,
    kept.includes(item.label) && ruling,
    moved && moving,
    noneFits,
    cannotTell,
  ].filter(Boolean);
}

// ---- Starting

async function setUp() {
  const { edition, classes, several, adding, reviewers, reviewer, first_queue } = await get("/api/setup");
  page.queue ||= first_queue;
  Object.assign(page, { edition, several, adding, classes: new Map(classes.map(item => [item.name, searchable(item)])) });
  $("names").replaceChildren(...reviewers.map(name => new Option(name)));
  showMatches();
  return reviewer;
}

// Who has this tab. It lasts through a reload, and not into another run of the server on the same port.
const REVIEWER = `reviewer ${token}`;

function askName() {
  if (page.reviewer) post("/api/hand_over", {}).catch(() => null);
  sessionStorage.setItem(REVIEWER, "");
  $("naming").hidden = $("about").hidden = false;
  $("work").hidden = $("last").hidden = $("history").hidden = true;
  $("name").value = "";
  $("name").focus();
}

function start(reviewer) {
  page.reviewer = $("reviewer").textContent = $("who").title = reviewer;
  sessionStorage.setItem(REVIEWER, reviewer);
  $("naming").hidden = true;
  $("work").hidden = $("history").hidden = false;
  openQueue(page.queue);
}

$("naming").onsubmit = event => {
  event.preventDefault();
  if ($("name").value.trim()) start($("name").value.trim());
};
$("work").onscroll = showWhetherMoreChoices;
new ResizeObserver(showWhetherMoreChoices).observe($("work"));
onClick($("who"), askName);
onClick($("download"), download);
onClick($("error").lastChild, () => showError(null));
onClick($("last").lastChild, undoAnswer);
addEventListener("pagehide", () => {
  if (page.item) request("/api/leave", { tab, ticket: page.item.ticket }, { keepalive: true }).catch(() => null);
});

setUp()
  .then(named => {
    const reviewer = sessionStorage.getItem(REVIEWER) ?? named;
    reviewer ? start(reviewer) : askName();
    return catchUp();
  })
  .catch(error => showProblem(error.message));
