"use strict";
const search = document.getElementById("search");
const menus = [...document.querySelectorAll("select[data-filter]")];
const rows = [...document.querySelectorAll("#flagged tbody tr")].map(row => [row, row.textContent.toLowerCase()]);

function filter() {
  const words = search.value.toLowerCase().split(/\s+/);
  const chosen = menus.filter(menu => menu.value);
  for (const [row, text] of rows) {
    const fits = chosen.every(menu => row.dataset[menu.dataset.filter] === menu.value);
    row.hidden = !(fits && words.every(word => text.includes(word)));
  }
  document.getElementById("count").textContent = rows.filter(([row]) => !row.hidden).length;
}

for (const control of search ? [search, ...menus] : []) control.addEventListener("input", filter);

for (const link of document.querySelectorAll("a[data-show]")) {
  link.addEventListener("click", () => {
    search.value = "";
    for (const menu of menus) menu.value = menu.dataset.filter === link.dataset.show ? link.dataset.value : "";
    filter();
  });
}

// Paper cannot be clicked, so the advice is printed with its examples.
let opened = [];
addEventListener("beforeprint", () => {
  opened = [...document.querySelectorAll("#actions details:not([open], .part), #rates details:not([open])")];
  for (const details of opened) details.open = true;
});
addEventListener("afterprint", () => opened.forEach(details => (details.open = false)));
