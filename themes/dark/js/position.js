// Where the reader is, and going somewhere else. The view is kept in the URL's hash.
const main = document.querySelector("main");
const labels = JSON.parse(document.getElementById("labels").textContent);
const view = { query: "", filter: "all", answers: false, at: "", hit: -1 };
const READING_LINE = 56; // px from the top: just below where a jump puts its target
let arrived = null;
let journey = 0;
let restingAt = -1; // the scroll position that the last jump left

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function writeHash() {
  const hash = new URLSearchParams();
  if (view.query) hash.set("q", view.query);
  if (view.hit > 0) hash.set("hit", view.hit + 1);
  if (view.filter !== "all") hash.set("filter", view.filter);
  if (view.answers) hash.set("view", "answers");
  const plain = !String(hash);
  if (view.at) hash.set("at", view.at);
  try {
    history.replaceState(null, "", `#${plain ? view.at : hash}`);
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

// Rounds out of sight have only an estimated height, so the target moves as they are laid out. Follow it.
function bringIntoView(target, block) {
  const ticket = ++journey;
  let frames = 4;
  const follow = () => {
    if (ticket !== journey) return;
    target.scrollIntoView({ block, inline: "nearest" });
    restingAt = scrollY;
    if (frames--) requestAnimationFrame(follow);
  };
  follow();
}

function goTo(target) {
  unfoldTo(target);
  if (target.tagName === "DETAILS") target.open = true;
  arrived?.classList.remove("arrived");
  arrived = target.matches("article, .row") ? target : null;
  arrived?.classList.add("arrived");
  Object.assign(view, { at: target.id || target.closest("[id]").id, hit: -1 });
  enterRound(roundOf(target));
  bringIntoView(target, "start");
  writeHash();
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

let hashTimer = 0;
function followScroll() {
  if (Math.abs(scrollY - restingAt) < 2) return;
  const round = rounds[lastAbove(rounds, (each) => each.section)];
  if (round === currentRound) return;
  enterRound(round);
  view.at = round ? round.section.id : "";
  clearTimeout(hashTimer);
  hashTimer = setTimeout(writeHash, 200);
}

function stepRound(step) {
  const round = rounds[(currentRound ? currentRound.position : -1) + step];
  if (round || step < 0) goTo(round ? round.section : document.getElementById("top"));
}

function nextFailure() {
  const failures = [...main.querySelectorAll(".row.failed")];
  const from = (arrived && roundOf(arrived) === currentRound ? arrived : currentRound?.section) || main;
  const next = failures.find((row) => from.compareDocumentPosition(row) & Node.DOCUMENT_POSITION_FOLLOWING);
  if (failures.length) goTo(next || failures[0]);
}

addEventListener("scroll", followScroll, { passive: true });
for (const name of ["wheel", "touchmove", "pointerdown"]) addEventListener(name, () => journey++, { passive: true });
