// Where the reader is, and going somewhere else. The view is kept in the URL's hash.
const main = document.querySelector("main");
const labels = JSON.parse(document.getElementById("labels").textContent);
const view = { query: "", filter: "all", answers: false, at: "", hit: -1 };
const READING_LINE = 56; // px from the top: just below where a jump puts its target
let arrived = null;
let hashTimer = 0;
let resting = null; // where the last jump left the page and its target, until the reader moves on

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// The hash names a round, which can be many screens long. Back and reload return to `spot`, a message and its height.
function writeHash(spot = null) {
  clearTimeout(hashTimer);
  const hash = new URLSearchParams();
  if (view.query) hash.set("q", view.query);
  if (view.hit > 0) hash.set("hit", view.hit + 1);
  if (view.filter !== "all") hash.set("filter", view.filter);
  if (view.answers) hash.set("view", "answers");
  const plain = !String(hash);
  if (view.at) hash.set("at", view.at);
  try {
    history.replaceState(spot, "", `#${plain ? view.at : hash}`);
  } catch {
    // A sandboxed frame may refuse, and so does Safari when asked too often.
  }
}

function readHash() {
  const text = location.hash.slice(1);
  const hash = new URLSearchParams(text.includes("=") ? text : { at: text });
  const filter = hash.get("filter");
  return {
    query: hash.get("q") || "",
    filter: Object.hasOwn(FILTERS, filter) ? filter : "all",
    answers: hash.get("view") === "answers",
    at: hash.get("at") || "",
    hit: (parseInt(hash.get("hit"), 10) || 1) - 1,
  };
}

function showAnswersOnly(on) {
  view.answers = on;
  main.classList.toggle("answers", on);
  document.querySelector("[data-action=answers]").setAttribute("aria-pressed", on);
}

function unfoldTo(target) {
  for (let inner = target; inner.parentElement; inner = inner.parentElement) {
    if (inner.parentElement.tagName === "DETAILS" && inner.tagName !== "SUMMARY") inner.parentElement.open = true;
  }
  if (view.answers && target.closest("article:not(.user, .final), .row")) showAnswersOnly(false);
}

function bringIntoView(target, block, top) {
  whileLayoutSettles(() => {
    target.scrollIntoView({ block, inline: "nearest" });
    if (top !== undefined) scrollBy(0, target.getBoundingClientRect().top - top);
    resting = { scrollY, target, top: target.getBoundingClientRect().top };
  });
}

function goTo(target) {
  unfoldTo(target);
  if (target.tagName === "DETAILS") target.open = true;
  arrived?.classList.remove("arrived");
  arrived = target.matches("article, .row") ? target : null;
  arrived?.classList.add("arrived");
  Object.assign(view, { at: target.id || target.closest("[id]").id, hit: -1 });
  const round = roundOf(target);
  enterRound(round, round || roundOf(target.querySelector(".round") || main));
  markEntry(target);
  bringIntoView(target, "start");
  writeHash();
}

function returnTo(spot) {
  const target = document.getElementById(spot.id);
  unfoldTo(target);
  enterRound(roundOf(target));
  markEntry(target);
  bringIntoView(target, "start", spot.top);
}

// The message or call at the reading line.
function beingRead() {
  const shown = currentRound ? entriesOf(currentRound).map((entry) => entry.target).filter(inSight) : [];
  return shown[lastAbove(shown, (target) => target)];
}

function inSight(target) {
  return target.id && target.offsetParent && !target.parentNode.closest("details:not([open])");
}

function noteSpot() {
  const target = beingRead() || currentRound?.section || document.getElementById("top");
  writeHash({ id: target.id, top: target.getBoundingClientRect().top });
  return target;
}

// The position of the last of `items` that starts above the reading line, or -1.
function lastAbove(items, elementOf) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (elementOf(items[middle]).getBoundingClientRect().top <= READING_LINE) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

function followScroll() {
  if (settling) return;
  // The browser also scrolls by itself, to hold the target still while rounds above it get their real height.
  if (resting && [scrollY - resting.scrollY, resting.target.getBoundingClientRect().top - resting.top].some((moved) => Math.abs(moved) < 2)) return;
  resting = null;
  const round = rounds[lastAbove(rounds, (each) => each.section)];
  if (round !== currentRound) {
    enterRound(round);
    view.at = round ? round.section.id : "";
  }
  clearTimeout(hashTimer);
  hashTimer = setTimeout(() => markEntry(noteSpot()), 150);
}

// In a heading no round is current. That of an embedded subagent lies between two rounds.
function roundAbove() {
  return currentRound || rounds[lastAbove(rounds, (each) => each.section)];
}

function stepRound(step) {
  const from = roundAbove()?.position ?? -1;
  const round = rounds[from + (currentRound ? step : Math.max(step, 0))];
  if (round || step < 0) goTo(round ? round.section : document.getElementById("top"));
}

function nextFailure() {
  const failures = [...main.querySelectorAll(".row.failed")];
  const start = currentRound?.section || rounds[(roundAbove()?.position ?? -1) + 1]?.section || main;
  const from = arrived && roundOf(arrived) === currentRound ? arrived : start;
  const next = failures.find((row) => from.compareDocumentPosition(row) & Node.DOCUMENT_POSITION_FOLLOWING);
  if (failures.length) goTo(next || failures[0]);
}

history.scrollRestoration = "manual"; // the browser's pixel offset means little once folds and estimates have changed
addEventListener("scroll", followScroll, { passive: true });
