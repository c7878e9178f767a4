// The owner's controls: changing the class list, saying what a label has become, and going on from the corrected file.

const addingForm = $("adding").querySelector("form");
const closedNotices = new Set();
let onAdded = null;

// `then` is given its name. By default, it is chosen for the row.
function askForClass(name, then = added => pick(added, choose)) {
  const { refusal, parents, codes, paid } = page.adding;
  closeSearch();
  if (refusal) return showError(refusal);
  const fields = addingForm.elements;
  onAdded = then;
  addingForm.reset();
  fields.name.value = name;
  fields.parent.replaceChildren(new Option("Choose…", ""), ...parents.map(parent => new Option(parent)));
  fields.parent.required = parents.length > 0;
  fields.parent.parentElement.hidden = !parents.length;
  fields.code.parentElement.hidden = !codes;
  $("paid").hidden = !paid;
  $("refusal").textContent = "";
  $("adding").showModal();
  fields.name.select();
}

// Enter in a field may be the end of a line that was meant for another window.
addingForm.onkeydown = event => {
  if (event.key !== "Enter" || event.isComposing || event.target.matches("button")) return;
  event.preventDefault();
  if (event.ctrlKey || event.metaKey) return addingForm.requestSubmit();
  $("refusal").textContent = "To add it for everyone, press “Add it” or Ctrl+Enter. Escape leaves the list as it is.";
};

addingForm.onsubmit = async event => {
  event.preventDefault();
  if (page.busy) return;
  const typed = addingForm.elements.name.value.trim().toLowerCase();
  const isUpToDate = $("problem").hidden; // or `page.classes` may have one that is being put back
  let added = isUpToDate && [...page.classes.values()].find(({ name }) => name.toLowerCase() === typed);
  await whileBusy(async () => {
    try {
      added ||= await post("/api/class", Object.fromEntries(new FormData(addingForm)));
      await setUp();
    } catch (error) {
      $("refusal").textContent = error.message;
    }
  });
  if (!added) return;
  $("adding").close();
  onAdded(added.name);
};
addingForm.querySelector("[type=button]").onclick = () => $("adding").close();

const classChooser = (names, none = "Choose…") => element("select", new Option(none, ""), ...names.map(name => new Option(titled(name), name)));

async function changeFiles(path, body) {
  const { message } = await post(path, body);
  $("owner-said").textContent = message;
}

function askForChange() {
  if (page.adding.refusal) return showError(page.adding.refusal);
  const names = [...page.classes.values()].filter(({ catch_all }) => !catch_all).map(({ name }) => name);
  const which = Object.assign(classChooser(names), { name: "which", required: true });
  const how = Object.assign(element("select", ...["Rename", "Merge", "Remove"].map(verb => new Option(verb))), { name: "how" });
  const called = Object.assign(element("input"), { name: "called", maxLength: 200, autocomplete: "off" });
  const into = Object.assign(classChooser(names), { name: "into" });
  const calledLabel = element("label", "New name ", called);
  const intoLabel = element("label", element("span"), into);
  const about = element("small");
  how.onchange = () => {
    const renaming = how.value === "Rename";
    called.required = intoLabel.hidden = renaming;
    calledLabel.hidden = !renaming;
    into.required = how.value === "Merge";
    intoLabel.firstChild.textContent = into.required ? "Merge it into " : "Its rows, if it has any, go to ";
    const paid = page.adding.paid && !renaming ? " The next paid run asks again about the texts that were shown with it." : "";
    about.textContent = `The list changes for everyone, and Undo does not take it back. People's answers follow. Cells in your file keep the old name, and count under the new one.${paid}`;
  };
  how.onchange();
  ask("Change a category", [element("label", "Category ", which), element("label", "Change ", how), calledLabel, intoLabel, about], "Change it", () =>
    how.value === "Rename"
      ? changeFiles("/api/rename_class", { old: which.value, new: called.value })
      : changeFiles("/api/remove_class", { name: which.value, into: into.value }),
  );
}

function askToGoOn() {
  const about = "The corrected file is written to a new folder beside your data, and everyone goes on from it. Every answer still counts, and your own file stays as it is. Changes that are in the file can no longer be undone.";
  ask("Go on from the corrected file", [element("p", about)], "Write it and go on", () => changeFiles("/api/go_on", {}));
}

$("download").after(
  ...[
    Object.assign(button(askToGoOn, "Go on from the corrected file…"), { id: "go-on" }),
    Object.assign(button(askForChange, "Rename, merge or remove a category…"), { id: "change-class" }),
    Object.assign(element("small"), { id: "owner-said", role: "status" }),
  ].map(control => Object.assign(control, { className: "owner-only" })),
);

function showLostClasses(lost, names) {
  const open = lost.filter(({ name }) => !closedNotices.has(name)).slice(0, 3);
  redraw($("lost"), [open, names], () => $("lost").replaceChildren(...open.map(one => notice(one, names))));
}

// While a label that is `in_data` is not listed, the data cannot be read, so its notice cannot be closed.
function notice({ name, texts, renamed_to, in_data }, names) {
  const close = () => {
    closedNotices.add(name);
    made.remove();
  };
  const isNew = in_data && !page.classes.has(name);
  const became = classChooser(names, isNew ? "Or count it under…" : "Choose…");
  became.ariaLabel = `What “${name}” has become`;
  became.value = renamed_to || "";
  became.onkeydown = event => event.stopPropagation(); // or typing a name would answer the row
  const save = () => post("/api/mapping", { old: name, new: became.value }).then(() => made.remove(), error => showError(error.message));
  const rows = texts === 1 ? "1 row" : `${texts.toLocaleString("en")} rows`;
  const code = renamed_to ? ` Its code is now called “${renamed_to}”.` : "";
  const question = isNew
    ? `“${name}” is the label of ${rows}, and is not in the list. Is it a new category, or another name for one?`
    : `“${name}” is no longer a category${texts ? `, and ${rows} had it` : ""}.${code} Which has it become?`;
  const add = () => askForClass(name, () => made.remove());
  const adding = !page.adding.refusal && !renamed_to && button(add, isNew ? "Add it as a category…" : "Put it back…");
  const mapping = [became, button(() => (became.value ? save() : became.focus()), "Save")];
  const answers = isNew ? [adding, ...mapping] : [...mapping, adding, !in_data && button(close, "None of them")];
  const said = Object.assign(element("p", question), { role: "alert" });
  const made = Object.assign(element("div", said, ...answers), { className: "alarm" });
  return made;
}
