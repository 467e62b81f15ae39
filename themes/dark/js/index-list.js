// The table of sessions: sorting, folding, and the snippets of a search.
import { labels } from "./index-data.js";
import { addressOf, amountOf, costElement, countOf, counted, make, named, pathElement, roundName, spending, sum, wholeNumber } from "./index-format.js";
import { hitsOf } from "./index-search.js";

const PAGE_ROWS = 200;
const PAGE_RESULTS = 30;
const collator = new Intl.Collator(document.documentElement.lang, { numeric: true });
const TEXT_KEYS = {
  session: (item) => item.title,
  source: (item) => named(labels.source, item.source),
  owner: (item) => item.owner ?? "",
  folder: (item) => item.project.slice(item.project.lastIndexOf("/") + 1),
};
const NUMBER_KEYS = {
  time: (item) => item.started_ms,
  rounds: (item) => item.rounds,
  failures: (item) => item.failures,
  tokens: (item) => item.tokens,
  cost: (item) => amountOf(item) ?? -1,
};
const headings = [...document.querySelectorAll("[data-sort]")];
const body = document.getElementById("shown");
const more = document.getElementById("more");
let list; // what `startList` was last given, and the rows made for it

export function orderOf(sort) {
  const key = sort.replace(/^-/, "");
  const direction = sort.startsWith("-") ? -1 : 1;
  if (Object.hasOwn(TEXT_KEYS, key)) return (a, b) => direction * collator.compare(TEXT_KEYS[key](a), TEXT_KEYS[key](b));
  const number = Object.hasOwn(NUMBER_KEYS, key) ? NUMBER_KEYS[key] : NUMBER_KEYS.time;
  return (a, b) => direction * (number(a) - number(b));
}

export function nextSort(sort, key) {
  const [first, second] = key in TEXT_KEYS ? [key, `-${key}`] : [`-${key}`, key];
  return sort === first ? second : first;
}

// `found` is a Map to which the search adds its matches. `wanted` is the key of a row to return to.
// With `unfolded`, subagents and scheduled runs start expanded.
export function startList({ sort, text, query, found, wanted, unfolded }) {
  const limit = found ? PAGE_RESULTS : PAGE_ROWS;
  list = { order: orderOf(sort), text, query, found, wanted, unfolded, limit, rows: new Map(), toggled: new Set(), loading: [] };
  for (const button of headings) {
    if (button.dataset.sort === sort.replace(/^-/, "")) button.parentNode.setAttribute("aria-sort", sort.startsWith("-") ? "descending" : "ascending");
    else button.parentNode.removeAttribute("aria-sort");
  }
}

// A subagent is listed under its parent if that passes the filters too. Scheduled runs are grouped by agent.
// Resolves when the snippets have loaded.
export function showList(sessions) {
  const nodes = new Map(sessions.map((session) => [session, { item: session, key: session.key, children: [] }]));
  const groups = new Map();
  const tops = [];
  for (const [session, node] of nodes) {
    const key = `${session.source} ${session.group}`;
    if (session.kind === "scheduled" && !groups.has(key)) tops.push(groups.set(key, { key, children: [], isGroup: true }).get(key));
    node.parent = session.kind === "scheduled" ? groups.get(key) : nodes.get(session.parent);
    (node.parent?.children ?? tops).push(node);
  }
  const order = (a, b) => list.order(a.item, b.item);
  for (const node of nodes.values()) node.children.sort((a, b) => a.item.started_ms - b.item.started_ms);
  for (const group of groups.values()) group.item = summary(group.children.sort(order).map(({ item }) => item));
  list.tops = tops.sort(order);
  const wanted = list.wanted && [...nodes.values()].find(({ key }) => key === list.wanted);
  for (let node = wanted?.parent; node; node = node.parent) if (!isOpen(node)) list.toggled.add(node.key);
  showRows(wanted);
  if (wanted) {
    list.wanted = "";
    const row = list.rows.get(wanted.key);
    const reveal = () => row.scrollIntoView({ block: "center" });
    row.querySelector("a").focus({ preventScroll: true });
    row.classList.add("visited");
    reveal();
    Promise.all(list.loading).then(reveal);
  }
  return Promise.all(list.loading);
}

function summary(runs) {
  const newest = runs.reduce((a, b) => (b.started_ms > a.started_ms ? b : a));
  const sums = Object.fromEntries(["rounds", "failures", "unresolved", "tokens"].map((name) => [name, sum(runs, name)]));
  const title = [labels.scheduled_runs, newest.group].filter(Boolean).join(" · ");
  return { title, source: newest.source, project: "", started: newest.started, started_ms: newest.started_ms, ...sums, ...spending(runs) };
}

const isOpen = (node) => list.toggled.has(node.key) !== list.unfolded;

// Shows more rows than the limit if that is needed to reach `wanted`.
function showRows(wanted) {
  const rows = [];
  const pending = list.tops.map((node) => [node, 0]).reverse();
  for (let seeking = wanted; pending.length && (seeking || rows.length < list.limit); ) {
    const [node, depth] = pending.pop();
    rows.push(rowOf(node, depth));
    if (node === seeking) [seeking, list.limit] = [null, Math.max(list.limit, rows.length + PAGE_RESULTS)];
    for (let i = isOpen(node) ? node.children.length : 0; i--; ) pending.push([node.children[i], depth + 1]);
  }
  // Rows that stay are not moved, so that a click or the focus survives the arrival of more results.
  const staying = new Set(rows);
  for (const row of [...body.children]) if (!staying.has(row)) row.remove();
  let next = body.firstChild;
  for (const row of rows) {
    if (row === next) next = next.nextSibling;
    else body.insertBefore(row, next);
  }
  more.hidden = !pending.length;
}

function rowOf(node, depth) {
  if (node.isGroup || !list.rows.has(node.key)) list.rows.set(node.key, newRow(node));
  const row = list.rows.get(node.key);
  row.dataset.depth = Math.min(depth, 3);
  const fold = row.querySelector(".fold");
  fold.hidden = !node.children.length;
  fold.textContent = fold.hidden ? "" : counted(node.isGroup ? labels.runs : labels.subagents, node.children.length);
  fold.setAttribute("aria-expanded", isOpen(node));
  return row;
}

function newRow({ item, key, isGroup }) {
  const fold = make("button", { type: "button", className: "fold" });
  fold.addEventListener("click", () => {
    if (!list.toggled.delete(key)) list.toggled.add(key);
    showRows();
    list.rows.get(key).querySelector(".fold").focus({ preventScroll: true });
  });
  const title = isGroup ? make("b", {}, item.title) : make("a", { href: addressOf(item.page, "", list.text), title: item.title }, ...marked(item.title));
  const cells = {
    session: make("div", { className: "line" }, title, ...badges(item), fold),
    source: TEXT_KEYS.source(item),
    owner: item.owner,
    folder: item.project && pathElement(item.project),
    time: item.started_ms ? item.started.slice(0, 16).replace("T", " ") : "–",
    rounds: wholeNumber(item.rounds),
    failures: make("span", { className: item.failures ? "failed" : "" }, wholeNumber(item.failures)),
    tokens: item.tokens ? wholeNumber(item.tokens) : "–",
    cost: costElement(item, "+"),
  };
  const row = make("tr", {}, ...headings.map(({ dataset: { sort } }) => make("td", { className: sort }, cells[sort])));
  row.dataset.row = key;
  if (list.found && !isGroup) list.loading.push(addHits(item, title, list).catch(() => { document.getElementById("trouble").hidden = false; }));
  return row;
}

function badges(session) {
  const badge = (className, text) => text && make("small", { className }, text);
  return [
    badge("", session.kind && session.kind !== "main" && named(labels.kind, session.kind)),
    badge("failed", session.unresolved && labels.unresolved),
    badge("note", session.gone && labels.gone),
    badge("note", session.rewritten && labels.rewritten),
  ];
}

async function addHits(session, title, { query: asked, text, found }) {
  const { revision, query, count, snippets } = await hitsOf(asked, session, found.get(session));
  const page = revision ? session.revisions.find(({ number }) => number === revision).page : session.page;
  title.href = addressOf(page, snippets[0].place, text);
  const inRevision = revision && make("small", { className: "note" }, labels.in_revision.replace("{n}", revision));
  title.after(make("small", { className: "count" }, countOf("hit", count)), inRevision || "");
  title.parentNode.after(make("ul", { className: "snippets" }, ...snippets.map(({ place, words }) => {
    const where = make("span", {}, place ? roundName(place) : labels.heading);
    return make("li", {}, make("a", { href: addressOf(page, place, text) }, where, " ", ...marked(words, query)));
  })));
}

function marked(text, query = list.query) {
  const pieces = query.anyTerm ? text.split(new RegExp(`(${query.anyTerm.source})`, "iu")) : [text];
  return pieces.map((piece, number) => (number % 2 ? make("mark", {}, piece) : piece));
}

function showMore() {
  list.limit *= 2;
  showRows();
}

more.addEventListener("click", showMore);
new IntersectionObserver(([entry]) => entry.isIntersecting && showMore()).observe(more);
