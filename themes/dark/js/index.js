// The index: its filters, which live in the address, and which view shows the sessions that pass them.
import { labels, projects, sessions } from "./index-data.js";
import { countOf, counted, make } from "./index-format.js";
import { loadTallies, showInsights } from "./index-insights.js";
import { nextSort, orderOf, showList, startList } from "./index-list.js";
import { prepareSearch, search } from "./index-search.js";
import { showActivity, showTotals } from "./index-summary.js";
import { parseQuery } from "./query.js";
import { rememberIndex } from "./site.js";

const DEFAULT_SORT = "-time";
const STATES = ["failures", "unresolved", "rewritten", "gone"];
const WORK_MS = 30; // the search pauses this often, so that the browser can handle input
const SHOW_MS = 250; // between redraws while a search runs
const form = document.getElementById("filters");
const controls = [...form.elements].filter((control) => control.name);
const [results, status, trouble] = ["results", "status", "trouble"].map((id) => document.getElementById(id));
const state = { sort: DEFAULT_SORT, view: "", refreshId: 0 };

const chosenFilters = () => Object.fromEntries(new FormData(form));

function linkTo(changes = {}) {
  const wanted = { ...chosenFilters(), sort: state.sort === DEFAULT_SORT ? "" : state.sort, view: state.view, ...changes };
  return `#${new URLSearchParams(Object.entries(wanted).filter(([, value]) => value))}`;
}

function writeHash(row, link) {
  const hash = linkTo({ row });
  history.replaceState(null, "", hash === "#" ? location.pathname + location.search : hash);
  rememberIndex(link);
}

function followHash() {
  const hash = new URLSearchParams(location.hash.slice(1));
  for (const option of form.querySelectorAll("option.absent")) option.remove();
  for (const control of controls) {
    const given = hash.get(control.name) ?? "";
    const value = (control.name === "project" && projects.get(given)) || given;
    if (control.options && ![...control.options].some((option) => option.value === value)) {
      control.add(Object.assign(new Option(value, value), { className: "absent" }));
    }
    if (control.type === "checkbox") control.checked = hash.has(control.name);
    else control.value = value;
  }
  Object.assign(state, { sort: hash.get("sort") || DEFAULT_SORT, view: hash.get("view") === "insights" ? "insights" : "" });
  refresh(hash.get("row") ?? "");
}

function showControls(chosen) {
  form.querySelector("[type=reset]").hidden = !Object.values(chosen).some(Boolean);
  form.elements.owner.hidden = form.elements.owner.length < 2;
  for (const name of ["rewritten", "gone"]) form.elements[name].parentNode.hidden = !chosen[name] && !sessions.some((session) => session[name]);
  for (const link of document.querySelectorAll("[data-view]")) {
    link.href = linkTo({ view: link.dataset.view });
    link.setAttribute("aria-current", link.dataset.view === state.view ? "page" : "false");
  }
  document.getElementById("list").hidden = Boolean(state.view);
  document.getElementById("insights").hidden = !state.view;
}

const inRangeOf = ({ since, until }) => (date) => (!since || date >= since) && (!until || date <= until);

function passing(chosen) {
  const states = STATES.filter((name) => chosen[name]);
  const inRange = inRangeOf(chosen);
  return sessions.filter((session) => ["source", "project", "owner"].every((name) => !chosen[name] || session[name] === chosen[name])
    && (!chosen.model || session.models.includes(chosen.model))
    && (!(chosen.since || chosen.until) || session.active_days.some(inRange))
    && states.every((name) => session[name]));
}

function statusOf(count, isSearch, done) {
  const absent = form.querySelector("option.absent:checked");
  if (absent) return labels.absent.split("{name}").join(absent.value);
  if (done < 1) return `${counted(labels.searching, Math.floor(100 * done))} ${countOf("session", count)}`;
  if (isSearch) return count ? countOf("match", count) : labels.no_match;
  return count ? "" : labels.nothing;
}

// `row` is the row to return to. A later call stops this one.
async function refresh(row = "") {
  const refreshId = ++state.refreshId;
  const chosen = chosenFilters();
  const query = parseQuery(chosen.q);
  const found = query.anyTerm && new Map();
  const candidates = passing(chosen);
  const unfolded = Boolean(found) || STATES.some((name) => chosen[name]);
  writeHash(row);
  showControls(chosen);
  results.setAttribute("aria-busy", "true");
  trouble.hidden = true;
  startList({ sort: state.sort, text: found ? chosen.q.trim() : "", query, found, wanted: row, unfolded });

  async function show(done) {
    const shown = found ? candidates.filter((session) => found.has(session)) : candidates;
    showTotals(shown);
    showActivity(shown, inRangeOf(chosen), linkTo);
    status.textContent = statusOf(shown.length, found, done);
    if (query.whole && shown.length && !/["“”「」]/.test(chosen.q)) {
      status.append(" ", make("a", { href: linkTo({ q: `"${query.whole.terms[0]}"` }) }, labels.as_phrase));
    }
    if (!state.view) return showList(shown);
    if (done < 1) return;
    const { tallies, failed } = await loadTallies(shown);
    if (refreshId !== state.refreshId) return;
    trouble.hidden &&= !failed;
    showInsights(tallies, row, linkTo);
  }

  if (found) {
    let [lastPause, lastShown] = [performance.now(), performance.now()];
    for await (const { matches, done, failed } of search(query, [...candidates].sort(orderOf(state.sort)))) {
      if (refreshId !== state.refreshId) return;
      const areFirst = !found.size && matches.length;
      for (const [session, position] of matches) found.set(session, position);
      trouble.hidden &&= !failed;
      if (done < 1 && (areFirst || performance.now() - lastShown > SHOW_MS)) {
        await show(done);
        lastShown = performance.now();
      }
      if (areFirst || performance.now() - lastPause > WORK_MS) {
        await new Promise((resolve) => setTimeout(resolve));
        lastPause = performance.now();
      }
    }
  }
  if (refreshId === state.refreshId) await show(1);
  if (refreshId === state.refreshId) results.removeAttribute("aria-busy");
}

// Do not search while an input method is composing, as with half-typed pinyin.
form.addEventListener("input", (event) => event.isComposing || refresh());
form.addEventListener("compositionend", () => refresh());
form.addEventListener("reset", () => setTimeout(refresh));
form.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.target.tagName !== "INPUT" || event.isComposing) return;
  event.preventDefault();
  document.querySelector("#shown a")?.focus();
});
document.querySelector("thead").addEventListener("click", ({ target }) => {
  if (!target.dataset.sort) return;
  state.sort = nextSort(state.sort, target.dataset.sort);
  refresh();
});
// Saves the clicked row in the address, so that Back and a page's link to the index return to it.
for (const opening of ["click", "auxclick", "contextmenu"]) {
  results.addEventListener(opening, ({ target }) => {
    const link = target.closest("[data-row] a");
    if (link) writeHash(link.closest("[data-row]").dataset.row, link.pathname !== location.pathname && link);
  });
}
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.matches("input, select")) return;
  event.preventDefault();
  form.elements.q.focus();
});
window.addEventListener("hashchange", followHash);
window.addEventListener("load", () => setTimeout(prepareSearch));
followHash();
