// The picture of the review: a bar up to the first rate, and from then on the rate with its interval.

function showProgress({ answers, enough, settled, rate, low, high, headline, outlook, notes }) {
  const measured = rate !== null;
  const end = measured ? [0.1, 0.2, 0.4, 0.6, 1].find(round => high <= round) : enough;
  const along = value => `${100 * Math.min(1, value / end)}%`;
  $("interval").style.left = along(measured ? low : 0);
  $("interval").style.width = along(measured ? high - low : answers);
  $("point").style.left = along(rate);
  $("point").hidden = !measured;
  const ticks = measured ? [0, end / 2, end].map(tick => `${Math.round(100 * tick)}%`) : ["0", `${enough} answers`];
  const counts = `Random answers: ${answers}. Rows settled: ${settled}. Every answer is saved as it is given.`;

  // Left alone unless they have changed, so that a selection in them lasts.
  const shown = JSON.stringify([headline, outlook, ticks, notes, counts]);
  if (shown === $("progress").dataset.shown) return;
  $("progress").dataset.shown = shown;
  $("headline").textContent = headline;
  $("outlook").textContent = outlook;
  $("counts").textContent = counts;
  $("ticks").replaceChildren(...ticks.map(tick => element("span", tick)));
  $("notes").replaceChildren(...notes.map(note => element("li", note)));
}

async function download() {
  try {
    const response = await request("/api/download");
    const link = element("a");
    link.href = URL.createObjectURL(await response.blob());
    link.download = decodeURIComponent(response.headers.get("X-File-Name"));
    link.click();
  } catch (error) {
    complain(error.message);
  }
}
