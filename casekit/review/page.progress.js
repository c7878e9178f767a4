// Where the work stands: the tasks, the panel beside the row, and the corrected file.

const currentQueue = () => page.queues.find(queue => queue.name === page.queue);

function showQueues() {
  redraw($("queues"), [page.queues.map(({ title, finished }) => [title, finished]), page.queue], () =>
    $("queues").replaceChildren(
      ...page.queues.map(({ name, title, key, finished }) => {
        const made = button(() => openQueue(name), element("kbd", key.toUpperCase()), ` ${title}`);
        return Object.assign(made, { ariaPressed: name === page.queue, className: finished ? "finished" : "" });
      }),
    ),
  );
  showStanding();
}

// What the task is for, and then how it is going. Once it is finished, this leads to the next, and after the last to the file.
function showStanding() {
  const queue = currentQueue();
  const secondLook = page.item?.second_look;
  const finished = !secondLook && (queue?.finished || !page.item);
  const others = page.queues.filter(other => other !== queue);
  // A task can be finished and still have rows. Fix worst has the likeliest mistakes, and Measure has them all.
  const hunt = !page.item && page.mistakesLeft && others.findLast(({ name }) => ["measure", "fix"].includes(name));
  const next = others.find(other => other.finished === false) || hunt;
  const [said, onward] = $("standing").children;
  let text = queue?.said || queue?.purpose || "";
  if (secondLook) text = "Second look: this row's category is now shown, and your answer keeps it or changes it.";
  if (!page.item) text = next ? "Nothing is left here." : "Nothing is left here, and the other tasks are finished.";
  if (hunt) text += ` The mistakes that are left are among the rows that nobody has answered. To find them, go on under ${hunt.title}.`;
  redraw($("standing"), [text, finished, next?.title, page.owner], () => {
    said.textContent = text;
    onward.textContent = next ? `Next: ${next.title}` : "Last step: download the corrected file";
    onward.hidden = !finished || !(next || page.owner);
    onClick(onward, next ? () => openQueue(next.name) : download);
    $("standing").className = finished ? "finished" : "";
  });
}

// A bar up to the first rate, and from then on the rate with its interval.
function showProgress({ answers, answers_due, rate, headline, outlook, done, notes, mistakes_left }, judging) {
  page.mistakesLeft = mistakes_left;
  const end = rate ? [0.1, 0.2, 0.4, 0.6, 1].find(round => rate.high <= round) : answers + answers_due;
  const along = value => `${100 * Math.min(1, value / end)}%`;
  $("interval").style.left = along(rate ? rate.low : 0);
  $("interval").style.width = along(rate ? rate.high - rate.low : answers);
  $("point").style.left = along(rate ? rate.rate : 0);
  $("point").hidden = !rate;
  const ticks = rate ? [0, end / 2, end].map(tick => `${Math.round(100 * tick)}%`) : ["0", `${end} answers`];
  const counts = [...done, judging && "Bringing suggestions and figures up to date…"].filter(Boolean);
  redraw($("progress"), [headline, outlook, ticks, notes, counts], () => {
    $("headline").textContent = headline;
    $("outlook").textContent = outlook;
    $("counts").textContent = counts.join("\n");
    $("ticks").replaceChildren(...ticks.map(tick => element("span", tick)));
    $("notes").replaceChildren(...notes.map(note => element("li", note)));
  });
}

async function download() {
  $("download").disabled = true;
  try {
    const response = await request("/api/download");
    const link = element("a");
    link.href = URL.createObjectURL(await response.blob());
    link.download = decodeURIComponent(response.headers.get("X-File-Name"));
    link.click();
    const findings = await get("/api/receipt");
    $("findings").replaceChildren(
      ...findings.flatMap(({ said, items }) => [element("p", said), element("ul", ...items.map(item => element("li", item)))]),
    );
    $("receipt").showModal();
  } catch (error) {
    showError(error.message);
  }
  $("download").disabled = false;
}
