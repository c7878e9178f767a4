// The table: many rows, any number of which take one decision. Searches and the tasks that come in groups share it.

const STATES = { open: "Not answered", kept: "Kept", rule: "House rule", rejected: "Moved or rejected", unsettled: "Unsettled" };
const ORDERS = { worst: "Likeliest wrong first", best: "Likeliest right first", file: "As in the file" };
const TYPING_PAUSE = 200; // milliseconds, after which a search is sent
const FIGURES_PAUSE = 500; // milliseconds between looks at rows whose state is still being worked out

// The selected lines are those that are `flipped` or, with `all`, the others. Each is there with its number of rows.
const table = { item: null, all: false, flipped: new Map(), anchor: null, searching: Promise.resolve(), pending: 0, picking: null };

const built = (tag, properties, ...children) => Object.assign(element(tag, ...children), properties);
const rowCount = count => `${count.toLocaleString("en")} ${count === 1 ? "row" : "rows"}`;
const filterField = (name, title, tag = "select") => element("label", element("small", title), built(tag, { name }));

$("work").append(
  built(
    "div",
    { id: "table", hidden: true },
    built(
      "form",
      { id: "filters", role: "search", autocomplete: "off" },
      filterField("search", "Words in the text", "input"),
      filterField("label", "Category"),
      filterField("suggested", "Suggestion"),
      filterField("state", "State"),
      filterField("order", "Order"),
    ),
    built("h2", { id: "table-question" }),
    built("small", { id: "table-remark" }),
    built(
      "div",
      { id: "table-top" },
      element("label", built("input", { id: "select-all", type: "checkbox", ariaLabel: "Select all rows" }), built("span", { id: "selected", role: "status" })),
      built("div", { id: "pages" }),
    ),
    built("ol", { id: "lines", ariaLabel: "Rows" }),
    built("div", { id: "table-controls" }, built("div", { id: "table-actions" }), built("p", { id: "table-message", role: "status" })),
    built("small", { id: "table-keys" }, "↑ ↓ go through the rows. Space selects one, with Shift a range, and Enter gives one a category."),
  ),
);
document.body.append(
  built(
    "dialog",
    { id: "picker", ariaLabel: "Choose a category" },
    element(
      "form",
      built("h2", { id: "picker-title" }),
      built("input", { id: "picker-search", autocomplete: "off", ariaLabel: "Find a category", placeholder: "Type to find a category" }),
      built("div", { id: "picker-classes" }),
      element("div", built("button", { type: "button", onclick: () => $("picker").close() }, "Cancel")),
    ),
  ),
);

// The page's messages are written beside the single row, which is hidden meanwhile.
new MutationObserver(() => ($("table-message").textContent = $("message").textContent)).observe($("message"), { childList: true });

// ---- Selecting

const isSelected = ({ line }) => table.all !== table.flipped.has(line);

function selectedRows() {
  const flipped = [...table.flipped.values()].reduce((sum, copies) => sum + copies, 0);
  return table.all ? table.item.matches - flipped : flipped;
}

function selectLine({ line, copies }, wanted) {
  if (wanted === table.all) table.flipped.delete(line);
  else table.flipped.set(line, copies);
}

function selectAll(all) {
  Object.assign(table, { all, flipped: new Map(), anchor: null });
  showSelection();
}

function tickLine(place, wanted, range) {
  const from = range ? (table.anchor ?? place) : place;
  for (const line of table.item.lines.slice(Math.min(from, place), Math.max(from, place) + 1)) selectLine(line, wanted);
  table.anchor = place;
  showSelection();
}

// ---- Acting

// On the selection, or on `only` one line.
function decide(verb, to = "", only = null) {
  if (table.pending) return; // the rows in sight are about to be replaced
  const { ticket, start } = table.item;
  const body = { ticket, start, verb, to, only: only && only.line, all: table.all, flipped: [...table.flipped.keys()] };
  return whileBusy(async () => {
    const state = await post("/api/decide", body);
    showError(null);
    await showFigures(state);
    if (state.table) {
      if (!only) selectAll(false);
      else if (state.table.is_task) table.flipped.delete(only.line); // it has left its group
      else selectLine(only, false);
      showLines(state.table);
    } else showItem(state.queue, state.item);
    showLast(state.last);
    $("message").textContent = state.message || "";
    showHistory();
  });
}

// One search at a time, in order, since the server keeps only the last.
function searchRows(pause) {
  clearTimeout(table.typing);
  const mine = (table.pending = performance.now());
  $("lines").ariaBusy = true;
  const send = async () => {
    if (table.pending !== mine || !table.item?.query) return;
    const item = await post("/api/search", Object.fromEntries(new FormData($("filters")))).catch(error => showError(error.message));
    if (table.pending !== mine) return;
    table.pending = 0;
    $("lines").ariaBusy = false;
    if (!item) return;
    showLines(item);
    selectAll(false);
  };
  table.typing = setTimeout(() => (table.searching = table.searching.then(send)), pause);
}

function turnPage(by) {
  const { ticket, start, size, count } = table.item;
  const next = start + by * size;
  if (next < 0 || next >= count) return;
  whileBusy(async () => {
    table.anchor = null;
    showLines(await post("/api/lines", { ticket, start: next }));
  });
}

async function refreshLines() {
  const before = table.item;
  const item = before && (await post("/api/lines", { ticket: before.ticket, start: before.start }).catch(() => null));
  if (item && table.item === before) showLines(item);
}

// `only` is a line, or null for the selection.
function pickClass(only) {
  table.picking = only;
  $("picker-title").textContent = only ? `File row ${only.id} under…` : `Move ${rowCount(selectedRows())} to…`;
  $("picker-search").value = "";
  showPicker();
  $("picker").showModal();
}

function showPicker() {
  const only = table.picking;
  const typed = $("picker-search").value.trim();
  const queries = spellings(typed);
  const first = [only?.suggested, ...(only?.choices || [])].filter(name => page.classes.has(name));
  const ranked = [...page.classes.values()].map(item => ({ name: item.name, rank: typed ? rank(item, queries) : 0 }));
  const found = ranked.filter(match => match.rank >= 0).sort((a, b) => a.rank - b.rank);
  const names = [...new Set([...(typed ? [] : first), ...found.map(({ name }) => name)])].slice(0, MOST_MATCHES);
  const option = (run, className, content) => {
    const choose = () => {
      $("picker").close();
      run();
    };
    return Object.assign(button(choose, content), { type: "button", className });
  };
  const adding = typed && found[0]?.rank !== 0 && !page.adding.refusal;
  table.isNamed = isNamed(typed, found[0]?.rank);
  $("picker-classes").replaceChildren(
    ...names.map(name => option(() => moveInTable(name), "class", described(name))),
    ...(adding ? [option(() => askForClass(typed, moveInTable), "", element("i", `Add “${typed}” as a new category…`))] : []),
  );
}

// Also for a class that has just been added.
const moveInTable = name => decide("move", name, table.picking);

function addClassForRows() {
  table.picking = null;
  askForClass(table.item.new_class, moveInTable);
}

function tableActions() {
  const { is_task, suggested, new_class, audited } = table.item;
  const onward = is_task && { key: "End", label: "Next group", run: () => act("/api/next", { queue: page.queue, passing: true }), always: true };
  return [
    { key: "ArrowLeft", shown: "←", label: "Keep", run: () => decide("keep") },
    audited && { key: "Shift+ArrowLeft", shown: "Shift ←", label: "We file it there", run: () => decide("rule") },
    (suggested || !is_task) && {
      key: "ArrowRight",
      shown: "→",
      label: suggested ? `Move to ${titled(suggested)}` : "Take the suggestions",
      run: () => decide("accept"),
    },
    { key: "Shift+ArrowRight", shown: "Shift →", label: "Move to…", run: () => pickClass(null) },
    typeof new_class === "string" && !page.adding.refusal && { label: "Add a category for these", run: addClassForRows },
    audited && { label: page.several ? "Take the category off" : "No category fits", run: () => decide("reject") },
    { label: "Cannot tell", run: () => decide("pass") },
    onward,
  ].filter(Boolean);
}

// ---- Showing

function showTable(item) {
  Object.assign(table, { item, pending: 0, anchor: null });
  $("table").hidden = !item;
  if (!item) return $("lines").replaceChildren();
  Object.assign(table, { all: item.selection.all, flipped: new Map(item.selection.flipped) });
  $("lines").ariaBusy = false;
  $("filters").hidden = !item.query;
  $("table-question").replaceChildren(...tableQuestion(item));
  showLines(item);
  $("lines").scrollTop = 0;
}

// The choices follow every decision. The one that is chosen stays, though no row may have it any more.
function showFilters({ query, filters }) {
  const named = field => [["", "Any"], ...[...new Set([...filters[field], query[field]])].filter(Boolean).map(name => [name, titled(name)])];
  const options = {
    label: named("label"),
    suggested: named("suggested"),
    state: [["", "Any"], ...Object.entries(STATES)],
    order: Object.entries(ORDERS),
  };
  for (const [name, value] of Object.entries(query)) {
    const field = $("filters").elements[name];
    if (options[name]) redraw(field, options[name], () => field.replaceChildren(...options[name].map(([key, title]) => new Option(title, key))));
    if (field.value !== value) field.value = value;
  }
}

function tableQuestion({ is_task, query, filed_under, suggested, question }) {
  if (!is_task) return query ? [] : ["The rows of that decision."];
  const other = suggested ? [", but may belong under ", element("b", titled(suggested))] : [];
  const filed = filed_under.length ? ["Filed under ", element("b", titles(filed_under))] : ["These have no category"];
  return [...filed, ...other, `. ${question}`];
}

function showLines(item) {
  const moved = item.ticket !== table.item.ticket || item.start !== table.item.start;
  const { start, size, count, hidden, lines } = (table.item = page.item = item);
  const why = hidden && (item.query || item.audited) && `${rowCount(hidden)} of the file ${hidden === 1 ? "is" : "are"} hidden here: Measure asks about them next, without their category.`;
  $("table-remark").textContent = [item.remark, why].filter(Boolean).join(" ");

  if (item.query && !table.pending) showFilters(item); // or it would undo what is being typed

  const focused = lineInFocus();
  const drawn = [item.ticket, lines];
  if (!$("lines").children.length) delete $("lines").dataset.drawn;
  redraw($("lines"), drawn, () => {
    $("lines").replaceChildren(...lines.map(lineElement));
    if (moved) $("lines").scrollTop = 0;
    if (moved && $("table-top").getBoundingClientRect().top < 0) $("table-top").scrollIntoView();
    if (focused >= 0) focusLine(moved ? 0 : focused);
  });
  const turning = (by, label, disabled) => Object.assign(button(() => turnPage(by), label), { disabled });
  const place = element("small", `Page ${start / size + 1} of ${Math.ceil(count / size).toLocaleString("en")}`);
  redraw($("pages"), [start, size, count], () =>
    $("pages").replaceChildren(...(count > size ? [turning(-1, "Previous", !start), place, turning(1, "Next", start + size >= count)] : [])),
  );
  showSelection();
  clearTimeout(table.refreshing);
  if (item.behind) table.refreshing = setTimeout(refreshLines, FIGURES_PAUSE);
}

function lineElement(line, place) {
  const { id, text, copies, label, other_labels, suggested, p_wrong, state, said } = line;
  page.texts.set(id, text.slice(0, 200));
  const box = built("input", { type: "checkbox", ariaLabel: `Select row ${id}`, onclick: event => tickLine(place, box.checked, event.shiftKey) });
  const about = [
    `Row ${id}`,
    copies > 1 && `${copies} rows have this text`,
    other_labels.length && `also under ${titles(other_labels)}`,
    p_wrong !== null && `${Math.round(100 * p_wrong)}% likely wrong`,
    suggested && !table.item.is_task && `suggested: ${titled(suggested)}`,
  ];
  const filed = Object.assign(button(() => pickClass(line), titled(label)), { className: "filed", title: "Give this row another category" });
  return built(
    "li",
    { className: state },
    element("label", box),
    element(
      "div",
      built("p", { dir: "auto", onclick: event => event.target.classList.toggle("whole") }, text),
      element("small", about.filter(Boolean).join(" · ")),
      shownColumns(line),
      state !== "open" && built("small", { className: "state" }, said || STATES[state]),
    ),
    element("div", filed, noteButton(line)),
  );
}

function showSelection() {
  const { lines, matches } = table.item;
  const selected = selectedRows();
  [...$("lines").children].forEach((row, place) => (row.querySelector("input").checked = isSelected(lines[place])));
  Object.assign($("select-all"), { checked: selected > 0 && selected === matches, indeterminate: selected > 0 && selected < matches, disabled: !matches });
  const none = matches ? `Select ${matches === 1 ? "" : "all "}${rowCount(matches)}` : "No row matches";
  $("selected").textContent = selected ? `${selected.toLocaleString("en")} of ${rowCount(matches)} selected` : none;
  $("table-actions").replaceChildren(
    ...tableActions().map(({ key, shown = key, label, run, always }) =>
      Object.assign(button(run, shown && element("kbd", shown), ` ${label}`), { disabled: !selected && !always }),
    ),
  );
}

// ---- The keys

const lineInFocus = () => [...$("lines").children].indexOf(document.activeElement.closest("#lines > li"));

function focusLine(place) {
  const rows = $("lines").children;
  const row = rows[Math.max(0, Math.min(place, rows.length - 1))];
  row?.querySelector("input").focus({ preventScroll: true });
  row?.scrollIntoView({ block: "nearest" });
}

function tableCommand({ key, code, target, shiftKey }) {
  if (!table.item || target.closest("aside")) return null;
  // Nothing is typed into a checkbox, so the page's own keys work there too.
  const usual = () => target.matches("#table input") && key !== " " && commandFor({ key, code, shiftKey, target: document.body });
  if (held) return usual();
  const place = lineInFocus();
  if (key === "ArrowDown" || key === "ArrowUp") return () => focusLine(place + (key === "ArrowDown" ? 1 : -1));
  if (key === "PageDown" || key === "PageUp") return table.item.count > table.item.size && (() => turnPage(key === "PageDown" ? 1 : -1));
  if (key === "/" && table.item.query) return () => $("filters").elements.search.select();
  if (target.matches("#lines input")) {
    if (key === " ") return () => tickLine(place, !target.checked, shiftKey);
    if (key === "Enter") return () => pickClass(table.item.lines[place]);
  }
  if (key === "*") return () => selectAll(selectedRows() < table.item.matches);
  const action = tableActions().find(each => each.key === (shiftKey ? `Shift+${key}` : key));
  if (action) return selectedRows() || action.always ? action.run : () => ($("message").textContent = "No row is selected.");
  return usual();
}

// What is typed into a filter is no command.
$("filters").onkeydown = event => {
  event.stopPropagation();
  if (event.key === "Escape") event.target.blur();
  if (event.target.name === "search" && ["Enter", "ArrowDown"].includes(event.key)) {
    event.preventDefault();
    focusLine(0);
  }
};
$("filters").oninput = event => searchRows(event.target.name === "search" ? TYPING_PAUSE : 0);
$("select-all").onclick = () => selectAll($("select-all").checked);
$("picker-search").oninput = showPicker;
// Enter takes the first class that a search has named. It never adds one.
$("picker").firstChild.onsubmit = event => {
  event.preventDefault();
  if (table.isNamed) $("picker-classes").querySelector(".class")?.click();
};
$("picker").onkeydown = event => {
  event.stopPropagation();
  if (event.key !== "ArrowDown" && event.key !== "ArrowUp") return;
  event.preventDefault();
  const stops = [$("picker-search"), ...$("picker-classes").children];
  stops[stops.indexOf(document.activeElement) + (event.key === "ArrowDown" ? 1 : -1)]?.focus();
};
