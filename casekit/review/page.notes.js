// Beside a text: its other columns, and notes. A row has a `key`, and `columns` unless it is shown blind.

const shownColumns = ({ columns }) =>
  element("small", Object.entries(columns || {}).map(([name, cell]) => `${name}: ${cell}`).join(" · "));

const awaitingNotes = []; // the rows that are being drawn, whose notes come in one request

// The button, with the row's notes beside it.
function noteButton(row) {
  const notes = { own: "", others: [] };
  const said = element("small");
  const opener = button(() => askForNote(row.key, notes.own, show), "Note");
  function show(news) {
    Object.assign(notes, news);
    said.textContent = [notes.own && `You: ${notes.own}`, ...notes.others].filter(Boolean).map(note => ` ${note}`).join(" ·");
    opener.textContent = notes.own ? "Edit note" : "Note";
  }
  if (awaitingNotes.push({ row, show }) === 1) queueMicrotask(fetchNotes);
  return Object.assign(element("span", opener, said), { className: "notes" });
}

function fetchNotes() {
  const drawn = awaitingNotes.splice(0);
  post("/api/notes", { keys: drawn.map(({ row }) => row.key), blind: drawn.some(({ row }) => !row.columns) }).then(
    found => drawn.forEach(({ row, show }) => show(found[row.key])),
    error => showProblem(error.message),
  );
}

function askForNote(key, own, show) {
  const field = Object.assign(element("input"), { value: own, maxLength: 2000, autocomplete: "off" });
  const about = element("small", "It goes into the list of changes. Colleagues see it wherever they see the row's category.");
  ask("A note on this row", [element("label", "Note ", field), about], "Save the note", async () =>
    show(await post("/api/note", { key, note: field.value })),
  );
}

// A dialog that stays open, with the reason, if `save` fails.
function ask(title, fields, saving, save) {
  const refusal = Object.assign(element("p"), { role: "alert", className: "alarm" });
  const saver = Object.assign(element("button", saving), { className: "primary" });
  const cancel = Object.assign(element("button", "Cancel"), { type: "button", onclick: () => dialog.close() });
  const form = element("form", element("h2", title), ...fields, refusal, element("div", saver, " ", cancel));
  const dialog = Object.assign(element("dialog", form), { ariaLabel: title, onclose: () => dialog.remove() });
  dialog.onkeydown = event => event.stopPropagation(); // or typing would answer the row
  form.onsubmit = async event => {
    event.preventDefault();
    saver.disabled = true;
    await save().then(() => dialog.close(), error => (refusal.textContent = error.message));
    saver.disabled = false;
  };
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}
