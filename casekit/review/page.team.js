// A team: what a colleague's page leaves out, and each one's progress on the owner's.

const TEAM_POLL = 3000; // milliseconds
const teamPanel = Object.assign(element("section", element("h2", "The team"), element("ul")), { id: "team", ariaLabel: "The team" });

function takeRole({ owner, team }) {
  Object.assign(page, { owner, team });
  document.body.classList.toggle("owner", owner);
  $("who").disabled = team; // the link says who is answering
  if (!owner) Object.assign($("search"), { placeholder: "Type to find a category", ariaLabel: "Find a category" });
  if (!owner || !team) return;
  $("progress").after(teamPanel);
  showTeam();
}

async function showTeam() {
  setTimeout(showTeam, TEAM_POLL);
  const members = await get("/api/team").catch(() => null); // the figures' own poll says what is wrong
  if (!members) return;
  const line = ({ name, said }) => element("li", element("b", name), " ", said);
  redraw(teamPanel, members, () => teamPanel.lastChild.replaceChildren(...members.map(line)));
}

get("/api/setup").then(takeRole, () => null); // page.js asks too, and says what is wrong
