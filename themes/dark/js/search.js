// Search over the session's own text. Hits are counted everywhere, and marked only near the screen.
const searchBox = document.querySelector("input[type=search]");
const MARKS_PER_TEXT = 100;
const MARKS_PER_ROUND = 1500;
const marked = new Set();
const nearScreen = new Set();
let holding = new Map(); // by entry of the tree, its first text with a hit
let texts; // each searchable element, with its text and its entry in the tree
let found = { pattern: null, matches: [], total: 0, byRound: new Map() };

function searchableTexts() {
  if (texts) return texts;
  const entries = new Map();
  for (const round of rounds) {
    for (const entry of entriesOf(round)) for (const part of entry.parts) entries.set(part, { entry, round });
  }
  texts = [...main.querySelectorAll(".x")].map((holder) => {
    let part = holder;
    while (part && !entries.has(part)) part = part.parentNode;
    return { holder, text: holder.textContent, ...entries.get(part) };
  });
  return texts;
}

function matchesOf(pattern, among) {
  const result = { pattern, matches: [], total: 0, byRound: new Map() };
  for (const item of among) {
    let count = 0;
    while (pattern.test(item.text)) count++;
    if (!count) continue;
    const match = { item, count, first: result.total };
    result.matches.push(match);
    result.total += count;
    if (!result.byRound.has(item.round)) result.byRound.set(item.round, []);
    result.byRound.get(item.round).push(match);
  }
  return result;
}

// The phrase; failing that its terms, if the session holds them all, which is how the site's index matches.
function find(query, passes) {
  const terms = query.split(/\s+/).map((term) => term.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  const among = searchableTexts().filter((item) => view.filter === "all" || (item.entry && passes(item.entry)));
  const phrase = matchesOf(new RegExp(terms.join("\\s+"), "gi"), among);
  if (phrase.total || terms.length < 2) return phrase;
  const heading = main.querySelector(".heading").textContent;
  const held = (term) => term.test(heading) || among.some((item) => term.test(item.text));
  if (!terms.every((term) => held(new RegExp(term, "i")))) return phrase;
  return matchesOf(new RegExp(terms.sort((a, b) => b.length - a.length).join("|"), "gi"), among);
}

function applySearch() {
  const passes = FILTERS[view.filter];
  for (const match of marked) unmark(match);
  found = view.query ? find(view.query, passes) : matchesOf(null, []);
  holding = new Map(found.matches.map(({ item }) => [item.entry, item]).reverse());
  narrowTree(view.query ? (entry) => holding.has(entry) : view.filter === "all" ? null : passes);
  for (const button of sidebar.querySelectorAll("[data-filter]")) button.setAttribute("aria-pressed", button.dataset.filter === view.filter);
  [undefined, ...nearScreen].forEach(markRound);
  showCount();
}

// For the tree: the words around an entry's first hit, unless its usual line shows them.
function aroundHit(entry, usual) {
  const text = holding.get(entry)?.text;
  if (!text) return usual;
  const early = usual.search(found.pattern);
  if (early >= 0 && early < 16) return usual;
  const at = text.search(found.pattern);
  return (at > 8 ? "…" : "") + text.slice(Math.max(at - 8, 0), at + 120).replace(/^[\udc00-\udfff]/, "");
}

function showCount() {
  for (const counter of document.querySelectorAll(".hits")) {
    counter.hidden = !view.query;
    const count = view.hit < 0 ? found.total : `${view.hit + 1}/${found.total}`;
    counter.firstElementChild.textContent = view.query && count;
  }
}

function unmark(match) {
  for (const mark of match.item.holder.querySelectorAll("mark")) mark.replaceWith(...mark.childNodes);
  match.item.holder.normalize();
  marked.delete(match);
}

// Marks a batch of one text's hits, from number `from` on. A hit can span several nodes, so each has a list of marks.
function mark(match, from) {
  if (marked.has(match)) unmark(match);
  const spans = [];
  let number = 0;
  for (const hit of match.item.text.matchAll(found.pattern)) {
    if (number++ >= from && spans.push([hit.index, hit.index + hit[0].length]) === MARKS_PER_TEXT) break;
  }
  const pieces = [];
  const walker = document.createTreeWalker(match.item.holder, NodeFilter.SHOW_TEXT);
  for (let start = 0, next = 0; next < spans.length && walker.nextNode(); ) {
    const node = walker.currentNode;
    const end = start + node.length;
    for (let i = next; i < spans.length && spans[i][0] < end; i++) {
      pieces.push([i, node, Math.max(spans[i][0], start) - start, Math.min(spans[i][1], end) - start]);
      if (spans[i][1] <= end) next = i + 1;
    }
    start = end;
  }
  Object.assign(match, { from, marks: spans.map(() => []) });
  for (const [i, node, start, end] of pieces.reverse()) {
    node.splitText(end);
    const inside = node.splitText(start);
    const made = element("mark", {});
    inside.replaceWith(made);
    made.append(inside);
    match.marks[i].unshift(made);
  }
  marked.add(match);
}

function markRound(round) {
  let marks = 0;
  for (const match of found.byRound.get(round) || []) {
    marks += Math.min(match.count, MARKS_PER_TEXT);
    if (marks < MARKS_PER_ROUND && !marked.has(match)) mark(match, 0);
  }
}

let currentMarks = [];
function showHit(number) {
  if (!found.total) return;
  const hit = ((number % found.total) + found.total) % found.total;
  const match = found.matches.findLast((each) => each.first <= hit);
  const within = hit - match.first;
  const from = within - (within % MARKS_PER_TEXT);
  if (!marked.has(match) || match.from !== from) mark(match, from);
  for (const made of currentMarks) made.className = "";
  currentMarks = match.marks[within - from];
  for (const made of currentMarks) made.className = "current";
  const [target] = currentMarks;
  unfoldTo(target);
  const line = target.closest(".row > summary");
  if (line) line.parentNode.open = true; // a closed row clips its line
  Object.assign(view, { hit, at: "" });
  enterRound(match.item.round);
  markEntry(match.item.entry?.target);
  bringIntoView(target, "center");
  showCount();
  writeHash();
}

function stepHit(step) {
  takeQuery();
  showDrawer(false);
  showHit(view.hit < 0 && step < 0 ? -1 : view.hit + step);
}

function takeQuery() {
  const query = searchBox.value.trim();
  if (query === view.query) return;
  Object.assign(view, { query, hit: -1 }, query && { at: "" });
  applySearch();
  writeHash();
}

// Keys typed while a search of a long session runs are answered together.
let typingTimer = 0;
function typed(event) {
  clearTimeout(typingTimer);
  if (!event.isComposing) typingTimer = setTimeout(takeQuery, rounds.length > 200 ? 30 : 0);
}

searchBox.addEventListener("input", typed);
searchBox.addEventListener("compositionend", typed);
addEventListener("load", () => setTimeout(searchableTexts)); // ahead of the first search
searchBox.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && !event.isComposing) stepHit(event.shiftKey ? -1 : 1);
});

const screenWatcher = new IntersectionObserver((changes) => {
  for (const { isIntersecting, target } of changes) {
    nearScreen[isIntersecting ? "add" : "delete"](roundOf(target));
    if (isIntersecting) markRound(roundOf(target));
  }
}, { rootMargin: "300px" });
for (const round of rounds) screenWatcher.observe(round.section);
