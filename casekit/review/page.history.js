// The reviewer's own answers, any of which can be reopened.

let historyRequests = 0;

async function showHistory() {
  const mine = ++historyRequests;
  const found = page.reviewer && (await post("/api/history", { search: $("history-search").value }).catch(() => null));
  if (!found || mine !== historyRequests) return;
  $("entries").replaceChildren(
    ...found.entries.map(({ entry, about, text, said }) => {
      const reopen = () => act("/api/reopen", { queue: page.queue, entry });
      return element("li", button(reopen, element("span", text), element("small", `${about}: ${said}`)));
    }),
  );
  const more = found.matches - found.entries.length;
  $("more-entries").textContent = more ? `${more} more. Search to reach them.` : found.matches ? "" : "None.";
}

function closeHistorySearch() {
  $("history-search").value = "";
  $("history-search").blur();
  showHistory();
}

function historyCommand(key) {
  if (key === "Escape") return closeHistorySearch;
  if (key === "Enter" || key === "ArrowDown") return () => $("entries").querySelector("button")?.focus();
  return null;
}

$("history-search").oninput = showHistory;
