// Insights: the tallies of the sessions that pass the filters, added up as analysis/statistics.py does for `stats`.
import { cached, labels, loadShard, segmentsOf } from "./index-data.js";
import { addressOf, amountOf, costElement, countOf, counted, make, named, pathElement, roundName, roundOf, shortNumber, spending, sum, wholeNumber } from "./index-format.js";

const FIRST_ROWS = 8;
const FIRST_SESSIONS = 20;
const PATHS = ["file", "project"];
const FILTERS = ["project", "model", "owner"];
const sections = [...document.querySelectorAll("#insights section")];

const talliesOf = cached(async (segment) => (await loadShard(segment.tallies)).split("\n").map((line, slot) =>
  JSON.parse(line).map(([by, name, count, failures, unresolved, tokens, cost, estimated_cost, unpriced, places, quote]) => (
    { session: segment.sessions[slot], by, name, count, failures, unresolved, tokens, cost, estimated_cost, unpriced, places, quote }))));

const rate = (row) => row.failures / row.count;
const sessionsIn = (row) => countOf("session", row.tallies.length);
const plural = (noun) => (row) => countOf(noun, row.count);
const cost = (noun) => ({
  size: (row) => amountOf(row) ?? 0,
  cells: [
    (row) => sessionsIn(row) + (row.unpriced ? counted(labels.unknown_among, row.unpriced) : ""),
    (row) => labels.token_count.replace("{n}", shortNumber(row.tokens)),
    (row) => costElement(row, "+"),
  ],
  each: (tally) => make("span", {}, `${countOf(noun, tally.count)} · `, costElement(tally, "+")),
});
// For each section: `size` gives a row's bar length and order, `cells` its figures, and `each` the figure of one session.
const SECTION_KINDS = {
  error: { size: (row) => row.tallies.length, cells: [plural("time"), sessionsIn], each: plural("time") },
  tool: {
    size: rate,
    cells: [(row) => `${wholeNumber(row.failures)} / ${countOf("call", row.count)}`, (row) => `${(100 * rate(row)).toFixed(1)}%`],
    each: (tally) => `${wholeNumber(tally.failures)} / ${countOf("call", tally.count)}`,
  },
  file: { size: (row) => row.tallies.length, cells: [plural("change"), sessionsIn], each: plural("change") },
  action: { size: (row) => row.count, cells: [sessionsIn, plural("time")], each: plural("time") },
  project: cost("round"),
  model: cost("reply"),
  owner: cost("round"),
  week: { ...cost("round"), order: (a, b) => (a.name < b.name ? 1 : -1) },
};

// Resolves to the tallies, and to whether some could not be loaded.
export async function loadTallies(sessions) {
  const { found, missing } = segmentsOf(sessions);
  const loaded = new Map(await Promise.all(found.map(async (segment) => [segment, await talliesOf(segment).catch(() => null)])));
  const tallies = sessions.flatMap((session) => loaded.get(session.segment)?.[session.slot] ?? []);
  return { tallies, failed: missing || [...loaded.values()].includes(null) };
}

// `wanted` names the row to open. `linkTo` gives the address of the list with one more filter.
export function showInsights(tallies, wanted, linkTo) {
  const groups = new Map(sections.map(({ dataset }) => [dataset.by, new Map()]));
  for (const tally of tallies) {
    const inAnyCase = tally.by === "tool" || (PATHS.includes(tally.by) && /^(.:|\/\/)/.test(tally.name)); // as on Windows
    addTo(groups.get(tally.by), inAnyCase ? tally.name.toLowerCase() : tally.name, tally);
    if (tally.by === "error" && tally.unresolved) addTo(groups.get("unresolved"), tally.session, tally);
  }
  for (const section of sections) {
    const { by } = section.dataset;
    const members = [...groups.get(by).values()];
    const rows = by === "unresolved" ? members.map(unresolvedRow) : rowsOf(by, members, linkTo);
    section.hidden = by === "owner" && !members.some(([{ name }]) => name);
    showSection(section, rows, wanted);
  }
}

function addTo(groups, key, tally) {
  if (!groups.has(key)) groups.set(key, []);
  groups.get(key).push(tally);
}

function showSection(section, rows, wanted) {
  const input = section.querySelector("input");
  const plain = (text) => text.toLowerCase().replaceAll("\\", "/");
  const show = () => {
    const passing = rows.filter(({ text }) => plain(text).includes(plain(input.value.trim())));
    const first = Math.max(FIRST_ROWS, passing.findIndex(({ key }) => key === wanted) + 1);
    const holder = section.lastElementChild;
    holder.replaceChildren(passing.length ? "" : make("p", {}, labels.none));
    appendSome(holder, passing, first, (row) => {
      const element = row.element();
      element.dataset.row = row.key;
      if (row.key === wanted) requestAnimationFrame(() => Object.assign(element, { open: true }).scrollIntoView({ block: "center" }));
      return element;
    });
    wanted = "";
  };
  input.hidden = rows.length <= FIRST_ROWS && !input.value;
  input.oninput = show;
  show();
}

// The first `count` items, and a button for more.
function appendSome(holder, items, count, elementOf) {
  holder.append(...items.slice(0, count).map(elementOf));
  if (items.length <= count) return;
  const button = make("button", { type: "button" }, counted(labels.more_of, items.length - count));
  button.addEventListener("click", () => {
    button.remove();
    appendSome(holder, items.slice(count), count * 4, elementOf);
  });
  holder.append(button);
}

function rowsOf(by, members, linkTo) {
  const kind = SECTION_KINDS[by];
  const rows = members.map((tallies) => {
    const sums = Object.fromEntries(["count", "failures", "tokens"].map((name) => [name, sum(tallies, name)]));
    const row = { name: tallies.map(({ name }) => name).sort()[0], tallies, ...sums, ...spending(tallies) };
    return Object.assign(row, { size: kind.size(row) });
  });
  rows.sort(kind.order ?? ((a, b) => b.size - a.size || b.count - a.count || (a.name < b.name ? -1 : 1)));
  const longest = rows.reduce((most, { size }) => Math.max(most, size), 0);
  return rows.map((row) => {
    const text = nameOf(by, row.name);
    return { key: `${by}:${row.name}`, text, element: () => rowElement(by, row, text, longest, linkTo) };
  });
}

function nameOf(by, name) {
  if (!name) return labels.unnamed;
  if (by === "week") return `${name} · ${mondayOf(name)}`;
  if (by === "error") return translated(name);
  return by === "action" ? named(labels.actions, name) : name;
}

// An error with no text from the store starts with a notice's fixed name (its `fact`), which the theme may translate.
function translated(error) {
  return error.replace(/^[^:]+/, (fact) => named(labels.facts, fact).replace("{label}", ""));
}

// The 4th of January is always in week 1.
function mondayOf(name) {
  const [year, week] = name.split("-W").map(Number);
  const weekday = (new Date(Date.UTC(year, 0, 4)).getUTCDay() + 6) % 7;
  return labels.week_from.replace("{n}", new Date(Date.UTC(year, 0, 4 - weekday + 7 * (week - 1))).toISOString().slice(5, 10));
}

function rowElement(by, row, text, longest, linkTo) {
  const bar = make("i");
  bar.style.width = `${longest && (100 * row.size) / longest}%`;
  const name = PATHS.includes(by) ? pathElement(text) : make("span", { title: text }, text);
  const figures = SECTION_KINDS[by].cells.map((cell) => make("span", { className: "figure" }, cell(row)));
  const details = make("details", {}, make("summary", {}, name, ...figures, make("span", { className: "bar" }, bar)));
  details.addEventListener("toggle", () => {
    const holder = details.appendChild(make("div", { className: "sessions" }));
    const filter = { [by]: by === "project" ? row.tallies[0].session.project : row.name, view: "" };
    if (by === "file") holder.append(make("code", {}, text));
    if (FILTERS.includes(by) && row.name) holder.append(make("a", { href: linkTo(filter) }, labels.list_these));
    const tallies = by === "tool" ? [...row.tallies].sort((a, b) => b.failures - a.failures) : row.tallies;
    appendSome(holder, tallies, FIRST_SESSIONS, (tally) => sessionLine(tally, SECTION_KINDS[by].each(tally), !FILTERS.includes(by)));
  }, { once: true });
  return details;
}

function sessionLine({ session, places, quote }, figure, withPlaces) {
  const byRound = new Map(places.map((place) => [roundOf(place), place]).reverse());
  const links = [...byRound].sort(([a], [b]) => a - b).map(([, place]) => make("a", { href: addressOf(session.page, place) }, roundName(place)));
  const title = make("a", { href: addressOf(session.page, withPlaces ? places[0] : ""), title: session.title }, session.title);
  const facts = [session.owner, session.started_ms && session.started.slice(0, 10)].filter(Boolean).join(" · ");
  return make("p", {}, title, make("span", {}, facts), make("span", {}, figure), ...(withPlaces ? links : []), quote && make("code", { title: quote }, translated(quote)));
}

function unresolvedRow(tallies) {
  const [{ session }] = tallies;
  const element = () => make("div", { className: "ending" }, sessionLine({ session, places: [] }, "", false), ...tallies.map(({ name, places, quote }) => (
    make("a", { href: addressOf(session.page, places.at(-1)), title: quote }, make("span", {}, roundName(places.at(-1))), " ", translated(quote || name)))));
  return { key: `unresolved:${session.key}`, text: [session.title, ...tallies.map(({ quote }) => quote)].join(" "), element };
}
