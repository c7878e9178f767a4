// Finding any class by its name, code, parent or description.

const MOST_MATCHES = 30;
const LAST_RANK_BY_NAME = 4; // in `rank`; the later tests read the description
const LEAST_TYPED = 3; // shorter words, such as "no" and "hi", start some name by chance
const SPELT_OUT = { ä: "ae", ö: "oe", ü: "ue", å: "aa", ø: "oe" };
const UNMARKED = { ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ı: "i" };
const search = { commands: [], cursor: -1 }; // what each line of the list does

// Each with a space before every word. Müll is both "muell" and "mull".
function spellings(text) {
  const lower = text.normalize("NFC").toLowerCase();
  return [lower.replace(/./gu, letter => SPELT_OUT[letter] || letter), lower].map(spelling => {
    const plain = spelling.replace(/./gu, letter => UNMARKED[letter] || letter).normalize("NFKD").replace(/\p{M}/gu, "");
    return ` ${plain.replace(/[^\p{L}\p{N}]+/gu, " ").trim()}`;
  });
}

function searchable(item) {
  const about = [item.name, item.code, item.parent, item.description].filter(Boolean).join(" ");
  const named = item.name.replace(/\((not|except|excluding|other than)\b[^)]*\)/gi, ""); // as in "Hand (not wrist)"
  return { ...item, names: spellings(named), codes: [...spellings(item.code || ""), ...spellings(item.title || item.name)], about: spellings(about) };
}

// Without spaces or an English plural, so that "streetlights" is found in "Street Light".
const stem = text => text.replace(/(?<=\p{L}{3})(ies|es|s|y|e)(?= |$)/gu, "");
const joined = text => stem(text).replaceAll(" ", "");

// Two words are one slip apart if taking a letter from either, or from both, makes them equal.
const shortenings = word => [word, ...[...word].map((_, place) => word.slice(0, place) + word.slice(place + 1))];

function nearlySpelt({ names }, typed) {
  const wanted = spellings(typed)[1].trim().split(" ").map(word => new Set(word.length > 3 ? shortenings(word) : [word]));
  const forms = names[1].split(" ").flatMap(word => [...shortenings(word), ...shortenings(word.replace(/s$/, ""))]);
  return wanted.every(own => forms.some(form => own.has(form)));
}

// The place of the first test that a class passes, or -1.
function rank({ names, codes, about }, queries) {
  const any = (texts, test) => queries.some(query => texts.some(text => test(text, query)));
  const everyWord = before => (text, query) => query.trim().split(" ").every(word => text.includes(before + word));
  return [
    any([...names, ...codes], (text, query) => text === query),
    any([...names, ...codes], (text, query) => text.startsWith(query)),
    any(names, everyWord(" ")),
    any(names, (text, query) => text.replaceAll(" ", "").includes(joined(query)) && query.length > 4),
    any(names, (text, query) => everyWord(" ")(text, stem(query))),
    any(about, everyWord(" ")),
    any(about, everyWord("")),
  ].indexOf(true);
}

// Enter takes only a class that was named. A looser match, or adding one, takes an arrow or a click.
function isNamed(typed, bestRank) {
  const { length } = spellings(typed)[1].trim();
  return length >= (bestRank === 0 ? 1 : LEAST_TYPED) && bestRank <= LAST_RANK_BY_NAME;
}

function showMatches() {
  const typed = $("search").value.trim();
  const open = document.activeElement === $("search") || Boolean(typed);
  const queries = spellings(typed);
  const ranked = (open ? [...page.classes.values()] : [])
    .map(item => ({ name: item.name, rank: typed ? rank(item, queries) : 0 }))
    .filter(match => match.rank >= 0)
    .sort((a, b) => a.rank - b.rank);
  if (typed && !ranked.length) ranked.push(...[...page.classes.values()].filter(item => nearlySpelt(item, typed)));
  const matches = ranked.slice(0, MOST_MATCHES);
  const options = matches.map(({ name }) => ({ shown: described(name), run: () => pick(name, mark) }));
  const isNew = typed && ranked[0]?.rank !== 0;
  if (isNew && !page.adding.refusal) options.push({ shown: element("i", `Add “${typed}” as a new category…`), run: () => askForClass(typed) });
  search.commands = options.map(option => option.run);
  $("classes").replaceChildren(
    ...options.map(({ shown, run }, place) => Object.assign(onClick(element("li", shown), run), { id: `match-${place}`, role: "option" })),
  );
  $("classes").hidden = !options.length;
  $("search").ariaExpanded = options.length > 0;
  const more = ranked.length - matches.length;
  const none = open && !ranked.length ? `No category matches. ${page.adding.refusal || ""}`.trim() : "";
  const named = isNamed(typed, ranked[0]?.rank);
  const how = typed && ranked.length && !named && "Choose with ↓ and Enter, or leave with Escape.";
  $("matches").textContent = [none, more && `${more} more match. Go on typing.`, how].filter(Boolean).join(" ");
  moveCursor(named ? 0 : -1);
}

function moveCursor(to) {
  const options = [...$("classes").children];
  search.cursor = Math.max(-1, Math.min(to, options.length - 1));
  options.forEach((option, place) => (option.ariaSelected = place === search.cursor));
  options[search.cursor]?.scrollIntoView({ block: "nearest" });
  if (search.cursor < 0) $("search").removeAttribute("aria-activedescendant");
  else $("search").setAttribute("aria-activedescendant", options[search.cursor].id);
}

function closeSearch() {
  $("search").value = "";
  $("search").blur();
  showMatches();
}

// `take` is `mark` or `choose`.
function pick(name, take) {
  closeSearch();
  if (!page.choices.includes(name)) page.choices.push(name);
  if (!(ticking() && page.ticked.has(name))) take(name);
}

function searchCommand(key) {
  if (key === "Escape") return closeSearch;
  if (key === "ArrowDown" || key === "ArrowUp") return () => moveCursor(search.cursor + (key === "ArrowDown" ? 1 : -1));
  if (key === "Enter") return () => search.commands[search.cursor]?.();
  return null;
}

$("search").oninput = $("search").onfocus = showMatches;
$("classes").onmousedown = event => event.preventDefault(); // the box keeps the focus
