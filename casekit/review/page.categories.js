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

function showLostClasses(lost) {
  const open = lost.filter(({ name }) => !closedNotices.has(name));
  redraw($("lost"), open, () => $("lost").replaceChildren(...open.slice(0, 3).map(notice)));
}

function notice({ name, texts, renamed_to }) {
  const close = () => {
    closedNotices.add(name);
    made.remove();
  };
  const confirm = () => post("/api/mapping", { old: name, new: renamed_to }).then(close, error => showError(error.message));
  const rows = texts === 1 ? "1 row" : `${texts.toLocaleString("en")} rows`;
  const asked = renamed_to ? `Is it now called “${renamed_to}”?` : "Another has to be chosen.";
  const said = Object.assign(element("p", `“${name}” is no longer a category, and ${rows} had it. ${asked}`), { role: "alert" });
  const answers = renamed_to ? [button(confirm, "Yes, it was renamed"), button(close, "No")] : [button(close, "OK")];
  const made = Object.assign(element("div", said, ...answers), { className: "alarm" });
  return made;
}
