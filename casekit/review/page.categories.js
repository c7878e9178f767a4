// Adding a class, and saying that one was renamed.

const addingForm = $("adding").querySelector("form");
const closedNotices = new Set();

function askForClass(name) {
  const { refusal, parents, codes, paid } = page.adding;
  closeSearch();
  if (refusal) return showError(refusal);
  const fields = addingForm.elements;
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

addingForm.onsubmit = async event => {
  event.preventDefault();
  if (page.busy) return;
  const typed = addingForm.elements.name.value.trim().toLowerCase();
  let added = [...page.classes.values()].find(({ name }) => name.toLowerCase() === typed);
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
  pick(added.name, choose);
};
addingForm.querySelector("[type=button]").onclick = () => $("adding").close();

function showLostClasses(lost, names) {
  const open = lost.filter(({ name }) => !closedNotices.has(name)).slice(0, 3);
  redraw($("lost"), [open, names], () => $("lost").replaceChildren(...open.map(one => notice(one, names))));
}

function notice({ name, texts, renamed_to }, names) {
  const close = () => {
    closedNotices.add(name);
    made.remove();
  };
  const became = element("select", new Option("Choose…", ""), ...names.map(one => new Option(titled(one), one)));
  became.ariaLabel = `What “${name}” has become`;
  became.value = renamed_to || "";
  became.onkeydown = event => event.stopPropagation(); // or typing a name would answer the row
  const save = () => post("/api/mapping", { old: name, new: became.value }).then(() => made.remove(), error => showError(error.message));
  const had = texts ? `, and ${texts === 1 ? "1 row" : `${texts.toLocaleString("en")} rows`} had it` : "";
  const code = renamed_to ? ` Its code is now called “${renamed_to}”.` : "";
  const said = Object.assign(element("p", `“${name}” is no longer a category${had}.${code} Which has it become?`), { role: "alert" });
  const answers = [button(() => (became.value ? save() : became.focus()), "Save"), button(close, "None of them")];
  const made = Object.assign(element("div", said, became, ...answers), { className: "alarm" });
  return made;
}
