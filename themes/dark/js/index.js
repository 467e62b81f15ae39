// The list of sessions: filtering, sorting and folding the rows that the page came with.
const PAGE_ROWS = 200;
const TEXT_COLUMNS = ["session", "source", "folder"];
const form = document.getElementById("filters");
const controls = [...form.elements].filter((control) => control.name);
const more = document.getElementById("more");
const view = { sort: "-time", rows: PAGE_ROWS, tops: [], query: "", ticket: 0 };
const items = readRows();

function readRows() {
  const ancestors = [];
  return Array.from(document.getElementById("all").children, (row, number) => {
    const [title, source, folder, time, rounds, failures] = Array.from(row.children, (cell) => cell.firstChild?.textContent || "");
    const depth = Number(row.getAttribute("data-depth"));
    const item = { row, number, parent: ancestors[depth - 1], session: title, source, folder, isGroup: !time };
    ancestors[depth] = item;
    if (item.isGroup) return item;
    [item.id, item.sourceName, item.time, item.tokens, item.cost, item.models] = JSON.parse(row.getAttribute("data-facts"));
    item.date = time.slice(0, 10);
    return Object.assign(item, { day: Date.parse(item.date) / DAY, rounds: Number(rounds), failures: Number(failures) });
  });
}

function followHash() {
  const hash = new URLSearchParams(location.hash.slice(1));
  for (const control of controls) {
    if (control.type === "checkbox") control.checked = hash.has(control.name);
    else control.value = hash.get(control.name) || "";
  }
  view.sort = hash.get("sort") || "-time";
  refresh();
}

function writeHash(chosen) {
  const hash = new URLSearchParams(Object.entries(chosen).filter(([, value]) => value));
  form.querySelector("[type=reset]").hidden = !String(hash);
  if (view.sort !== "-time") hash.set("sort", view.sort);
  history.replaceState(null, "", String(hash) ? `#${hash}` : location.pathname + location.search);
}

function passes(item, chosen) {
  return !item.isGroup
    && (!chosen.source || item.sourceName === chosen.source)
    && (!chosen.project || item.folder === chosen.project)
    && (!chosen.model || item.models.includes(chosen.model))
    && (!chosen.since || item.date >= chosen.since)
    && (!chosen.until || item.date <= chosen.until)
    && (!chosen.failures || item.failures > 0);
}

async function holdingEvery(words, candidates) {
  const trouble = document.getElementById("trouble");
  trouble.hidden = true;
  const found = await Promise.all(words.map((word) => rowsHolding(word).catch(() => {
    trouble.hidden = false;
    return new Set();
  })));
  const named = (item, word) => (item.names ??= `${item.session} ${item.id} ${item.folder}`.toLowerCase()).includes(word);
  return candidates.filter((item) => words.every((word, i) => found[i].has(item.number) || named(item, word)));
}

async function refresh() {
  const chosen = Object.fromEntries(new FormData(form));
  const ticket = ++view.ticket;
  const query = chosen.q.trim();
  writeHash(chosen);
  let sessions = items.filter((item) => passes(item, chosen));
  document.querySelector("table").setAttribute("aria-busy", "true");
  if (query) sessions = await holdingEvery(query.toLowerCase().split(/\s+/), sessions);
  if (ticket !== view.ticket) return;
  Object.assign(view, { query, rows: PAGE_ROWS, tops: arrange(sessions, Boolean(query), Boolean(chosen.failures)) });
  showTotals(sessions);
  showActivity(sessions);
  showRows();
  document.querySelector("table").removeAttribute("aria-busy");
}

// A subagent stays under its parent while the parent passes too. What was searched for is never folded away.
function arrange(sessions, searching, failuresOnly) {
  const passing = new Set(sessions);
  const tops = [];
  for (const item of items) Object.assign(item, { children: [], open: searching || (failuresOnly && !item.isGroup) });
  for (const item of sessions) {
    const parent = item.parent;
    if (parent?.isGroup && !parent.children.length) tops.push(parent);
    (parent?.isGroup || passing.has(parent) ? parent.children : tops).push(item);
  }
  const key = view.sort.replace(/^-/, "");
  const direction = view.sort.startsWith("-") ? -1 : 1;
  const collator = new Intl.Collator(document.documentElement.lang, { numeric: true });
  const order = (a, b) => direction * (TEXT_COLUMNS.includes(key) ? collator.compare(a[key], b[key]) : (a[key] ?? -1) - (b[key] ?? -1));
  for (const group of tops.filter((item) => item.isGroup)) {
    summarise(group);
    group.children.sort(order);
  }
  for (const button of document.querySelectorAll("[data-sort]")) {
    if (button.dataset.sort === key) button.parentNode.setAttribute("aria-sort", direction < 0 ? "descending" : "ascending");
    else button.parentNode.removeAttribute("aria-sort");
  }
  return tops.sort(order);
}

function summarise(group) {
  const [newest] = group.children;
  const cells = group.row.children;
  for (const name of ["rounds", "failures", "tokens"]) group[name] = sum(group.children, name);
  const priced = group.children.filter((run) => run.cost !== null).length;
  Object.assign(group, { time: newest.time, cost: priced ? sum(group.children, "cost") : null });
  const cost = priced ? dollars(group.cost) + (priced < group.children.length ? "+" : "") : "–";
  const numbers = [group.rounds, group.failures, group.tokens].map(wholeNumber.format);
  [newest.row.children[3].textContent, ...numbers, cost].forEach((text, i) => { cells[3 + i].textContent = text; });
  cells[5].classList.toggle("failed", group.failures > 0);
}

function showRows() {
  const rows = [];
  const pending = view.tops.map((item) => [item, 0]).reverse();
  while (pending.length && rows.length < view.rows) {
    const [item, depth] = pending.pop();
    rows.push(dressed(item, depth));
    for (let i = item.open ? item.children.length : 0; i--; ) pending.push([item.children[i], depth + 1]);
  }
  document.getElementById("shown").replaceChildren(...rows);
  document.getElementById("nothing").hidden = rows.length > 0;
  more.hidden = !pending.length;
}

function dressed(item, depth) {
  const { row } = item;
  if (depth) row.dataset.depth = depth;
  else delete row.dataset.depth;
  row.children[2].title = item.folder;
  const link = row.querySelector("a");
  link?.setAttribute("href", link.getAttribute("href").split("#")[0] + (view.query && `#q=${encodeURIComponent(view.query)}`));
  if (item.children.length && !item.fold) {
    item.fold = row.firstElementChild.appendChild(Object.assign(document.createElement("button"), { className: "fold" }));
    item.fold.addEventListener("click", () => {
      item.open = !item.open;
      showRows();
      item.fold.focus({ preventScroll: true });
    });
  }
  if (item.fold) {
    item.fold.hidden = !item.children.length;
    item.fold.textContent = counted(item.isGroup ? labels.runs : labels.subagents, item.children.length);
    item.fold.setAttribute("aria-expanded", item.open);
  }
  return row;
}

function showMore() {
  view.rows *= 2;
  showRows();
}

form.addEventListener("input", refresh);
form.addEventListener("reset", () => setTimeout(refresh));
form.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.target.tagName !== "INPUT" || event.isComposing) return;
  event.preventDefault();
  document.querySelector("#shown a")?.focus();
});
document.querySelector("thead").addEventListener("click", ({ target }) => {
  const key = target.dataset.sort;
  if (!key) return;
  const [first, second] = TEXT_COLUMNS.includes(key) ? [key, `-${key}`] : [`-${key}`, key];
  view.sort = view.sort === first ? second : first;
  refresh();
});
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.matches("input, select")) return;
  event.preventDefault();
  form.elements.q.focus();
});
more.addEventListener("click", showMore);
new IntersectionObserver(([entry]) => entry.isIntersecting && showMore()).observe(more);
window.addEventListener("hashchange", followHash);
followHash();
