// Search over the session's own text, and the filters. Hits are counted everywhere, and marked only near the screen.
import { comesAfter, main } from "./dom.js";
import { marksOf, unmark } from "./marks.js";
import { narrowTree } from "./navigator.js";
import { entryOf, FILTERS, roundOf, rounds } from "./outline.js";
import { goTo, holdingPlace, view } from "./place.js";
import { hitsQuery, matchesQuery, parseQuery } from "./query.js";

export const searchBox = document.querySelector("input[type=search]");
const nearScreen = new Set(); // rounds
let texts; // each searchable element, with its text and its entry in the navigator
let found = { matches: new Map(), byRound: new Map(), byEntry: new Map(), total: 0 };

function searchableTexts() {
  texts ??= Array.from(main.querySelectorAll(".x"), (holder) => ({ holder, text: holder.textContent, round: roundOf(holder), entry: entryOf(holder) }));
  return texts;
}

function hitPattern(text) {
  const query = parseQuery(text);
  if (!query.whole) return query.anyTerm;
  const all = searchableTexts().map((item) => item.text);
  return matchesQuery(query, all) ? hitsQuery(query, all).anyTerm : null;
}

function find(pattern, passes) {
  const result = { matches: new Map(), byRound: new Map(), byEntry: new Map(), total: 0 };
  if (!pattern) return result;
  for (const item of searchableTexts()) {
    if (passes && !(item.entry && passes(item.entry))) continue;
    const match = { first: result.total + 1, pattern };
    while (pattern.test(item.text)) result.total++;
    if (result.total < match.first) continue;
    result.matches.set(item.holder, Object.assign(match, item));
    if (!result.byRound.get(item.round)?.push(match)) result.byRound.set(item.round, [match]);
    if (!result.byEntry.has(item.entry)) result.byEntry.set(item.entry, match);
  }
  return result;
}

function applySearch() {
  const passes = FILTERS.get(view.filter);
  textWatcher.disconnect();
  for (const match of found.matches.values()) unmark(match);
  found = find(hitPattern(view.query), passes);
  if (view.query) narrowTree({ passes: (entry) => found.byEntry.has(entry), line: aroundHit, found: found.total > 0 });
  else narrowTree(passes && { passes, line: (_, usual) => usual });
  for (const button of document.querySelectorAll("[data-filter]")) button.setAttribute("aria-pressed", button.dataset.filter === view.filter);
  for (const round of [undefined, ...nearScreen]) watchTexts(round);
}

// For the navigator: the words around an entry's first hit, unless its usual line shows them.
function aroundHit(entry, usual) {
  const { text, pattern } = found.byEntry.get(entry);
  const early = usual.search(pattern);
  if (early >= 0 && early < 16) return usual;
  const at = text.search(pattern);
  return (at > 8 ? "…" : "") + text.slice(Math.max(at - 8, 0), at + 120).replace(/^[\udc00-\udfff]/u, "");
}

// Makes a hit the current one, and returns its first mark. With 0, none is current.
function selectHit(number) {
  view.hit = number;
  for (const counter of document.querySelectorAll(".hits")) {
    counter.hidden = !view.query;
    counter.firstElementChild.textContent = view.query && (number ? `${number}/${found.total}` : found.total);
  }
  for (const mark of main.querySelectorAll("mark.current")) mark.className = "";
  const match = [...found.matches.values()].findLast(({ first }) => first <= number);
  const marks = match ? marksOf(match, number - match.first) : [];
  for (const mark of marks) mark.className = "current";
  return marks[0];
}

export function stepHit(step) {
  takeQuery();
  const { total } = found;
  if (total) goTo(selectHit(((view.hit || (step < 0 ? 1 : 0)) + step - 1 + total) % total + 1));
}

// For a link in the navigator during a search: selects the first hit of its entry, if there is one.
export function hitIn(target) {
  const match = target.matches("article, .row") && found.byEntry.get(entryOf(target));
  return match ? selectHit(match.first) : null;
}

// Takes the search from an address, and returns the mark of its current hit.
export function restoreSearch({ view: asked, target, top }) {
  const filter = FILTERS.has(asked.filter) ? asked.filter : "";
  if (asked.query !== view.query || filter !== view.filter) {
    Object.assign(view, { query: asked.query, filter });
    applySearch();
  }
  searchBox.value = view.query;
  if (asked.hit > 0 || top !== null) return selectHit(Math.min(Math.max(asked.hit, 0), found.total));
  const next = target && [...found.matches.values()].find(({ holder }) => holder === target || comesAfter(holder, target));
  return selectHit(next?.first ?? Math.min(1, found.total));
}

export function changeSearch(changes) {
  holdingPlace(() => {
    Object.assign(view, changes);
    applySearch();
    selectHit(0);
  });
}

export function takeQuery() {
  const query = searchBox.value.trim();
  if (query !== view.query) changeSearch({ query });
}

// In a long session, a short delay lets several keystrokes share one search.
let typingTimer = 0;
function typed(event) {
  clearTimeout(typingTimer);
  if (!event.isComposing) typingTimer = setTimeout(takeQuery, rounds.length > 200 ? 30 : 0);
}

function watchTexts(round) {
  for (const { holder } of found.byRound.get(round) ?? []) textWatcher.observe(holder);
}

const textWatcher = new IntersectionObserver((changes) => {
  for (const { isIntersecting, target } of changes) {
    const match = isIntersecting && found.matches.get(target);
    if (match && !match.marks) marksOf(match, 0);
  }
}, { rootMargin: "600px" });

const roundWatcher = new IntersectionObserver((changes) => {
  for (const { isIntersecting, target } of changes) {
    nearScreen[isIntersecting ? "add" : "delete"](roundOf(target));
    if (isIntersecting) watchTexts(roundOf(target));
  }
}, { rootMargin: "600px" });

for (const round of rounds) roundWatcher.observe(round.section);
searchBox.addEventListener("input", typed);
searchBox.addEventListener("compositionend", typed);
searchBox.addEventListener("focus", () => setTimeout(searchableTexts)); // ahead of the first search
