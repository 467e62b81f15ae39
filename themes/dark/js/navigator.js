// The sidebar's tree of rounds, which highlights the reader's position.
import { comesAfter, element, labels } from "./dom.js";
import { entriesOf, entryOf, roundOf, rounds } from "./outline.js";
import { follow, goTo, onMove, reading } from "./place.js";

const BADGES = { injection: "⚡", reasoning: "🧠", tool: "🔧", branch: "" };
const ENTRIES_AT_ONCE = 400; // the rest are made as they scroll into view
const LONG_ROUND = 30; // entries
const tree = document.getElementById("tree");
const openRounds = new Set();
let currentRound = null;
let narrowed = null; // during a search or with a filter: `passes(entry)`, and `line(entry, usual)` for its text

function entryItem(entry) {
  const { target, parts } = entry;
  const words = parts.find((part) => part.matches(".words"));
  const shown = words || parts[0] || target;
  const line = shown.matches(".row, .branch") ? shown.firstElementChild : null;
  const name = line && !shown.matches(".reasoning, .injection:not(.run)") ? line.querySelector("b").textContent.split(" · ")[0] : "";
  const sources = words ? [...words.children].slice(0, 3) : [line ? line.querySelector("span, i") : shown.querySelector(".x")];
  const whole = sources.map((source) => source?.textContent.slice(0, 240)).join(" ");
  const short = shown.dataset.short ?? whole;
  const usual = shown.matches(".call:is(.read, .write, .edit)") ? fileFirst(short) : short;
  const badges = entry.badges.map((kind) => element("i", { className: `badge ${kind}`, role: "img", title: labels[kind] }, BADGES[kind]));
  const speaker = words ? labels[entry.role] : name;
  const text = element("span", {}, narrowed ? narrowed.line(entry, usual) : usual);
  const href = `#${target.id || target.querySelector("article").id}`;
  const link = element("a", { href, title: whole }, ...badges, speaker ? element("b", {}, speaker) : "", text);
  const styles = [words && "says", words && entry.role, shown.matches(".call") && "call", entry.failed && "failed", entry.abandoned && "abandoned"];
  return element("li", { className: styles.filter(Boolean).join(" ") }, link);
}

// Puts the file name first, since the end of a long line is cut off.
function fileFirst(path) {
  return path.includes(", ") ? path : path.replace(/^(.+)[\\/]([^\\/]+)$/, "$2 · $1");
}

// A long round as one line, with a link for each failure and a mark where the reader is.
function roundMap(entries) {
  const map = element("p", { className: "map" }, element("span", {}, element("i", {})), element("small", {}, entries.length));
  for (const [position, { failed, target }] of entries.entries()) {
    if (!failed) continue;
    const link = element("a", { href: `#${target.id}`, tabIndex: -1, title: target.firstElementChild.textContent.slice(0, 200) });
    link.style.left = `${(100 * position) / entries.length}%`;
    map.firstChild.append(link);
  }
  return map;
}

function listEntries(round) {
  comingIntoView.unobserve(round.node);
  const list = element("ol", {});
  const entries = entriesOf(round);
  for (const [position, entry] of entries.entries()) {
    const { run } = entry;
    if (narrowed ? narrowed.passes(entry) : !run) list.append(entryItem(entry));
    else if (!narrowed && run !== entries[position - 1]?.run) list.append(entryItem({ ...entry, target: run, parts: [run] }));
  }
  round.node.append(...(!narrowed && entries.length >= LONG_ROUND ? [roundMap(entries)] : []), list);
  return list.childElementCount;
}

const comingIntoView = new IntersectionObserver((changes) => {
  for (const { isIntersecting, target } of changes) if (isIntersecting) setOpen(roundOf(target), openRounds.has(roundOf(target)));
}, { root: tree, rootMargin: "200px" });

// Returns how many entries it listed.
function setOpen(round, open, later = false) {
  if (open !== openRounds.has(round)) round.node.querySelector("button").setAttribute("aria-expanded", open);
  openRounds[open ? "add" : "delete"](round);
  while (round.node.childElementCount > 1) round.node.lastElementChild.remove();
  if (open && !later) return listEntries(round);
  comingIntoView[open ? "observe" : "unobserve"](round.node);
  return 0;
}

function showPlace(target) {
  const round = roundOf(target);
  const shown = round ?? rounds.find(({ section }) => comesAfter(section, target)); // in a heading, the next round
  const moved = round !== currentRound;
  if (moved) {
    currentRound?.node.classList.remove("current");
    currentRound = round;
    round?.node.classList.add("current");
    for (const other of narrowed ? [] : openRounds) if (other !== shown) setOpen(other, false);
    if (shown && !narrowed && !openRounds.has(shown)) setOpen(shown, true);
    if (shown && !shown.node.hidden) keepInSight(shown.node);
  }
  markEntry(round, entryOf(target), moved);
}

function markEntry(round, entry, moved) {
  const before = tree.querySelector("[aria-current]");
  const link = entry ? round.node.querySelector(`:scope > ol a[href="#${entry.target.id}"]`) : null;
  if (link === before) return;
  before?.removeAttribute("aria-current");
  if (!link) return;
  link.setAttribute("aria-current", "location");
  if (moved || !tree.matches(":hover")) keepInSight(link);
  const map = round.node.querySelector(".map");
  if (!map) return;
  const position = round.entries.indexOf(entry);
  map.querySelector("i").style.width = `${(100 * (position + 1)) / round.entries.length}%`;
  map.lastChild.textContent = `${position + 1}/${round.entries.length}`;
}

// The margin leaves room for the round's own line, which sticks to the top.
function keepInSight(item) {
  const frame = tree.getBoundingClientRect();
  const { top, bottom, height } = item.getBoundingClientRect();
  const margin = item.matches(".node") ? 0 : 52;
  if (top < frame.top + margin || bottom > frame.bottom) tree.scrollTop += top - frame.top - Math.max(0, (frame.height - height) / 3);
}

export function narrowTree(narrowing) {
  narrowed = narrowing;
  let listed = 0;
  for (const round of rounds) {
    const matches = Boolean(narrowed) && entriesOf(round).some(narrowed.passes);
    const hidden = Boolean(narrowed) && !matches;
    if (round.node.hidden !== hidden) round.node.hidden = hidden;
    if (matches || openRounds.has(round)) listed += setOpen(round, matches, listed > ENTRIES_AT_ONCE);
  }
  document.getElementById("nothing").hidden = !narrowed || listed > 0 || narrowed.found;
  tree.scrollTop = 0;
  currentRound?.node.classList.remove("current");
  currentRound = null;
  showPlace(reading());
}

// The first click of a double click can fold other rounds, and so move another row under the pointer.
let firstClicked;
tree.addEventListener("click", (event) => {
  if (event.detail > 1 && firstClicked) {
    event.preventDefault();
    return;
  }
  const round = roundOf(event.target);
  firstClicked = event.target.closest(".node > div") && round;
  if (event.target.tagName === "BUTTON") setOpen(round, !openRounds.has(round));
});
tree.addEventListener("dblclick", () => firstClicked && reading() !== firstClicked.section && follow(() => goTo(firstClicked.section)));
onMove(showPlace);
