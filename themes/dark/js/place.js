// Where the reader is. No other script scrolls the page, writes the address or moves the focus into the conversation.
import { hashFor } from "./address.js";
import { foldsAround, main, topOf } from "./dom.js";

const READING_LINE = 56; // px from the top: just below where a jump puts its target
const WRITES_AT_ONCE = 50; // in ten seconds: browsers ignore a page that changes its address much more often
const start = document.getElementById("top");
const sections = [...main.querySelectorAll(".transcript, .round")];
const scrolledBoxes = new Set();
const listeners = [];

// `hit` counts from 1, and `saw` is the id of a reply. Whoever changes the view then calls `save` or `goTo`.
export const view = { query: "", hit: 0, filter: "", answers: false, saw: "" };

// The reader's position: an element and its distance from the top of the screen. `jumped` is true if a jump put it there.
let position = { target: start, top: 0, jumped: true };
let recentWrites = 0;
let timer = 0;

export function onMove(listener) {
  listeners.push(listener);
}

// The hit, part, message, round or heading that the reader is at.
export function reading() {
  const { target, top } = position;
  if (!isShown(target) || Math.abs(topOf(target) - top) >= 2) {
    const found = atReadingLine();
    position = { target: found, top: topOf(found), jumped: false };
  }
  return position.target;
}

export function isShown(target) {
  const outer = target.closest("summary")?.parentNode ?? target;
  return target.isConnected && !outer.parentNode.closest("details:not([open])") && target.getClientRects().length > 0;
}

function atReadingLine() {
  const section = lastAbove(sections) ?? start;
  return (section.matches(".round") && lastAbove([...section.querySelectorAll("[id]")].filter(isShown))) || section;
}

function lastAbove(targets) {
  let [low, high] = [0, targets.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (topOf(targets[middle]) <= READING_LINE) low = middle + 1;
    else high = middle;
  }
  return targets[low - 1];
}

// Off-screen rounds have only an estimated height. Those near the target are laid out first, or it would move after the jump.
function layOutAround(target) {
  const own = sections.indexOf(target.closest(".transcript, .round"));
  sections[own].classList.add("laid-out");
  for (const step of [-1, 1]) {
    for (let i = own + step, height = 0; sections[i] && height < 3 * innerHeight; i += step) {
      sections[i].classList.add("laid-out");
      if (sections[i].matches(".round")) height += sections[i].offsetHeight;
    }
  }
}

// With no `top`, a hit goes to the middle of the screen and anything else to its top.
// scrollIntoView is not used, because Firefox repeats it a frame later and undoes any scrolling in between.
function show(target, top = null) {
  layOutAround(target);
  if (top === null && isHit(target)) centreInBox(target);
  // On a wider screen the target may be shorter, so the offset is limited to keep it near the top edge.
  const wanted = top === null ? usualTop(target) : Math.max(top, Math.min(0, -target.offsetHeight - 24));
  scrollBy(0, top === null && target === start ? -scrollY : topOf(target) - wanted);
  position = { target, top: topOf(target), jumped: top === null };
}

function usualTop(target) {
  if (isHit(target)) return innerHeight / 2;
  return Number.parseFloat(getComputedStyle(document.documentElement).scrollPaddingTop) + Number.parseFloat(getComputedStyle(target).scrollMarginTop);
}

function centreInBox(hit) {
  const box = hit.closest(".numbered") ?? hit.closest("pre, table");
  if (!box) return;
  const [inner, outer] = [hit, box].map((each) => each.getBoundingClientRect());
  const aside = inner.left < outer.left || inner.right > outer.right;
  box.scrollBy(aside ? inner.left - outer.left - outer.width / 3 : 0, inner.top - outer.top - outer.height / 2);
}

function isHit(target) {
  return target.tagName === "MARK";
}

function arriveAt(target) {
  main.querySelector(".arrived")?.classList.remove("arrived");
  if (target.matches("article, article [id]")) target.classList.add("arrived");
  showEndOfFailure(target);
  show(target);
}

// A command usually prints its error last, so the output of a failed one is scrolled to its end.
function showEndOfFailure(row) {
  const output = failedOutput(row);
  if (output && !output.querySelector("mark.current")) output.scrollTop = output.scrollHeight;
}

function failedOutput(row) {
  return row.matches(".shell.failed") && row.querySelector(":scope > .result");
}

function atEnd(box) {
  return box.scrollHeight - box.scrollTop - box.clientHeight < 2;
}

function setAnswersOnly(on) {
  view.answers = on;
  main.classList.toggle("answers", on);
  document.querySelector("[data-action=answers]").setAttribute("aria-pressed", on);
}

function reveal(target) {
  for (const fold of foldsAround(target)) fold.open = true;
  if (!isShown(target)) setAnswersOnly(false);
}

export function goTo(target) {
  reveal(target);
  arriveAt(target);
  if (!isHit(target)) takeFocus();
  save();
}

// Runs `go` in a new entry of the history, so that Back returns to where the reader was.
export function follow(go) {
  write();
  try {
    history.pushState(null, "", location.href);
  } catch {} // a sandboxed frame has no history
  go();
}

export function goToEnd() {
  layOutAround(sections.at(-1));
  scrollTo(0, document.documentElement.scrollHeight);
  takeFocus();
  save();
}

// Moves the focus to the reader's position, so that Tab and PageDown continue from there.
export function takeFocus() {
  const target = reading().closest("[id]");
  const stop = target.querySelector(":scope > summary") ?? target;
  if (stop === target) stop.tabIndex = -1;
  stop.focus({ preventScroll: true });
}

// Runs `change`, which alters the layout, and keeps the element being read at the same point on the screen.
// If that element is now hidden or above the screen, it or its nearest visible ancestor is scrolled to the top.
export function holdingPlace(change) {
  const before = reading().closest("[id]"); // the change may remove a hit's mark
  if (before !== position.target) position = { target: before, top: topOf(before), jumped: false };
  change();
  if (isShown(before) && before.offsetHeight + position.top > 0) restorePosition();
  else show(nearestShown(before));
  save();
}

function restorePosition() {
  const { target, top, jumped } = position;
  if (isShown(target)) show(target, top);
  position.jumped = jumped;
}

function nearestShown(hidden) {
  let target = hidden;
  while (!isShown(target)) target = target.parentNode.closest("[id]");
  return target;
}

export function toggleAnswersOnly() {
  holdingPlace(() => setAnswersOnly(!view.answers));
}

// `hit` is the mark of the address's hit, if it has one.
export function restore(address, hit) {
  const exact = address.top !== null;
  const target = (exact ? address.target ?? hit : hit ?? address.target) ?? start;
  address.setFolds(exact ? [] : foldsAround(target));
  setAnswersOnly(address.view.answers);
  if (!isShown(target)) reveal(target);
  if (!exact) arriveAt(target);
  else if (target === hit) centreInBox(hit);
  for (const [box, top] of address.scrolled) box?.scrollTo(box.scrollLeft, top + originOf(box));
  if (exact) show(target, address.top);
  if (target !== start) takeFocus();
  for (const listener of listeners) listener(target);
}

// Text wraps differently on another screen, so a box that holds the current hit is scrolled relative to the hit.
function originOf(box) {
  const hit = box.querySelector("mark.current");
  return hit ? topOf(hit) - topOf(box) + box.scrollTop : 0;
}

export function save() {
  clearTimeout(timer);
  timer = 0;
  if (recentWrites >= WRITES_AT_ONCE) saveSoon();
  else write();
  for (const listener of listeners) listener(reading());
}

function saveSoon() {
  clearTimeout(timer);
  timer = setTimeout(save, 100);
}

function inSight(target) {
  return isShown(target) && topOf(target) < innerHeight && topOf(target) > -target.offsetHeight;
}

function currentHash() {
  const target = reading();
  const hit = main.querySelector("mark.current");
  // With a query, an address with only a place leads to the next hit, so the scroll offset is written too.
  const byJump = isHit(target) ? position.jumped : (position.jumped || scrollY === 0) && !view.query;
  const place = hit && inSight(hit) ? hit : target.closest("[id]");
  const setByJump = (box) => byJump && (box.contains(target) || (box === failedOutput(target) && atEnd(box)));
  const boxes = [...scrolledBoxes].filter((box) => inSight(box) && !setByJump(box));
  const scrolled = boxes.map((box) => [box, Math.round(box.scrollTop - originOf(box))]).filter(([, top]) => top);
  if (byJump) return hashFor(view, place === start ? "" : place.id, null, foldsAround(target), scrolled);
  return hashFor(view, place.id, Math.round(topOf(place)), [], scrolled);
}

function write() {
  const hash = currentHash();
  if (hash === (location.hash || "#")) return;
  recentWrites++;
  setTimeout(() => recentWrites--, 10_000);
  try {
    history.replaceState(null, "", hash);
  } catch {} // as in `follow`
}

history.scrollRestoration = "manual"; // the browser's pixel offset means little once folds and estimates have changed
document.addEventListener("scroll", ({ target }) => {
  if (target.matches?.("main pre:not(.replay), .numbered")) scrolledBoxes.add(target);
  else if (target !== document) return;
  saveSoon();
}, { capture: true, passive: true });
main.addEventListener("toggle", saveSoon, true);
main.addEventListener("click", ({ target }) => {
  const row = target.closest("summary")?.parentNode;
  if (row && !row.open) requestAnimationFrame(() => showEndOfFailure(row));
});
// A link to another page may be followed before the timer has run.
document.addEventListener("click", ({ target }) => target.closest("a[data-page]") && write(), true);
// An image gets its height when it has loaded, and text wraps anew when the window gets another width.
main.addEventListener("load", () => timer || restorePosition(), true);
let width = innerWidth;
addEventListener("resize", () => {
  if (innerWidth !== width) restorePosition();
  width = innerWidth;
});
