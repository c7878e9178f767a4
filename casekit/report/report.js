"use strict";
// The filters live in the address, as #rows?label=Water&verdict=confirmed, so that Back and reload keep them.
const section = document.getElementById("rows");
const controls = [...document.querySelectorAll("#rows [name]")];
const rows = [...document.querySelectorAll("#rows tbody tr")].map(row => [row, row.textContent.toLowerCase()]);
const filters = () => new URLSearchParams(location.hash.split("?")[1]);

function fits(row, text, key, value) {
  if (key === "search") return value.toLowerCase().split(/\s+/).every(word => text.includes(word));
  if (key === "advice") return row.dataset.advice.split(" ").includes(value);
  if (key === "verdict" && value === "flagged") return ["confirmed", "suspected"].includes(row.dataset.verdict);
  return key === "of" || row.dataset[key] === value;
}

function show() {
  const chosen = filters();
  for (const control of controls) control.value = chosen.get(control.name) ?? "";
  for (const [row, text] of rows) row.hidden = ![...chosen].every(([key, value]) => fits(row, text, key, value));
  document.getElementById("count").textContent = rows.filter(([row]) => !row.hidden).length.toLocaleString("en");
  document.getElementById("of").textContent = Number(chosen.get("of")).toLocaleString("en");
  document.getElementById("cut").hidden = !chosen.has("of");
}

function follow() {
  show();
  if (location.hash.startsWith("#rows?")) section.scrollIntoView();
}

function choose({ target }) {
  const chosen = filters();
  chosen.delete("of");
  if (target.value) chosen.set(target.name, target.value);
  else chosen.delete(target.name);
  // Each letter of a search is not worth a step back.
  history[target.name === "search" ? "replaceState" : "pushState"](null, "", `#rows?${chosen}`);
  show();
}

// A spreadsheet would run text that starts like a formula.
const quoted = cell => `"${cell.replace(/^(?=\s*[=+\-@])/, "'").replaceAll('"', '""')}"`;

function download() {
  const keys = ["label", "verdict", "suggested", "cause", "parent", "group", "native", "split"].filter(key =>
    rows.some(([row]) => key in row.dataset),
  );
  const lines = rows
    .filter(([row]) => !row.hidden)
    .map(([row]) => {
      const [text, id] = row.cells[0].querySelectorAll("span");
      return [id.textContent, text.textContent, ...keys.map(key => row.dataset[key] ?? "")];
    });
  const csv = [["id", "text", ...keys], ...lines].map(line => `${line.map(quoted).join(",")}\r\n`);
  const link = document.createElement("a");
  // Without the byte-order mark, Excel assumes its own encoding.
  link.href = URL.createObjectURL(new Blob(["\ufeff", ...csv], { type: "text/csv" }));
  link.download = filters().has("of") ? `rows-${lines.length}-of-${Number(filters().get("of"))}.csv` : "rows.csv";
  link.click();
}

if (section) {
  document.getElementById("download").addEventListener("click", download);
  for (const control of controls) control.addEventListener("input", choose);
  for (const link of document.querySelectorAll('a[href^="#rows?"]')) {
    link.addEventListener("click", () => link.hash === location.hash && follow());
  }
  addEventListener("hashchange", follow);
  follow();
}

// Paper cannot be clicked, so everything that is folded is printed open.
let opened = [];
addEventListener("beforeprint", () => {
  opened = [...document.querySelectorAll("details:not([open])")];
  for (const details of opened) details.open = true;
});
addEventListener("afterprint", () => opened.forEach(details => (details.open = false)));
