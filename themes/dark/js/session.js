// Buttons, keys and links, and starting up from the address.
import { placeNamed, readAddress } from "./address.js";
import "./copy.js";
import { comesAfter, main } from "./dom.js";
import { callThatStarted, linkToSite } from "./links.js";
import { rounds } from "./outline.js";
import { follow, goTo, goToEnd, holdingPlace, isShown, reading, restore, save, takeFocus, toggleAnswersOnly, view } from "./place.js";
import { replay } from "./replay.js";
import { showRequest } from "./request.js";
import { changeSearch, hitIn, restoreSearch, searchBox, stepHit, takeQuery } from "./search.js";
import { drawerCovers, showDrawer } from "./sidebar.js";

const help = document.getElementById("help");
const start = document.getElementById("top");
const MOVES = {
  nextHit: () => stepHit(1),
  previousHit: () => stepHit(-1),
  nextRound: () => moveTo(after(sections())),
  previousRound: () => moveTo(before(sections()) ?? start),
  nextStep: () => moveTo(after(steps())),
  previousStep: () => moveTo(before(steps())),
  nextFailure: () => moveTo(after(failures()) ?? failures()[0]),
  previousFailure: () => moveTo(before(failures()) ?? failures().at(-1)),
  start: () => goTo(start),
  end: goToEnd,
};
const ACTIONS = {
  search() {
    showDrawer(true);
    searchBox.focus();
    searchBox.select();
  },
  escape() {
    if (searchBox.value && (document.activeElement === searchBox || !(drawerCovers() || view.saw))) {
      searchBox.value = "";
      takeQuery();
    } else {
      showDrawer(false);
      showRequest("");
      takeFocus();
      save();
    }
  },
  saw(button) {
    const id = button.closest("article")?.id ?? "";
    showRequest(id === view.saw ? "" : id);
    save();
  },
  filter: (button) => changeSearch({ filter: button.dataset.filter }),
  answers: toggleAnswersOnly,
  fold: () => setFolds(false),
  unfold: () => setFolds(true),
  drawer: () => showDrawer(!drawerCovers()),
  skip: takeFocus,
  help: () => (help.open ? help.close() : help.showModal()),
  replay,
};
const KEYS = {
  j: "nextRound", k: "previousRound", J: "nextStep", K: "previousStep", e: "nextFailure", E: "previousFailure",
  Home: "start", End: "end", f: "fold", u: "unfold", a: "answers", "/": "search", "?": "help", Escape: "escape",
};

function run(action, button) {
  if (MOVES[action]) showDrawer(false);
  (MOVES[action] ?? ACTIONS[action])?.(button);
}

function sections() {
  return rounds.map(({ section }) => section);
}

function steps() {
  return [...main.querySelectorAll("article > :is(.words, .call, .failed)")].filter(isShown);
}

// A script that failed because a command in it did is one failure: the command.
function failures() {
  return [...main.querySelectorAll(".row.failed")].filter((row) => !row.querySelector(".failed"));
}

function after(targets) {
  const here = reading();
  return targets.find((target) => comesAfter(target, here));
}

// The last target before the reader's position, skipping any that contains it.
function before(targets) {
  const here = reading();
  return targets.findLast((target) => comesAfter(here, target) && !target.contains(here));
}

function moveTo(target) {
  if (target) goTo(target);
}

function setFolds(open) {
  holdingPlace(() => {
    for (const fold of main.querySelectorAll(".round details")) fold.open = open;
  });
}

function followLink(event, link) {
  const target = placeNamed(link.getAttribute("href").slice(1));
  if (!target || event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  showDrawer(false);
  follow(() => goTo((link.closest("#tree") && hitIn(target)) || target));
  takeFocus();
}

function followAddress() {
  const address = readAddress();
  if (address.child) address.target = callThatStarted(address.child);
  showRequest(address.view.saw);
  restore(address, restoreSearch(address));
}

document.addEventListener("click", (event) => {
  const { target } = event;
  const link = target.closest("a[href^='#']");
  if (link) followLink(event, link);
  else if (target.dataset.action) run(target.dataset.action, target);
  else if (target.matches(".attachment img")) target.classList.toggle("large");
  // After a click in the sidebar, PageDown and the arrow keys are still meant for the conversation.
  if (event.detail && target.closest("nav") && !target.matches("input, #handle") && !drawerCovers() && !help.open) takeFocus();
});

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  const typing = target.matches("input, textarea, select") || target.isContentEditable;
  let action = typing || target.closest("dialog") ? null : KEYS[key];
  if (target === searchBox) action = { Enter: event.shiftKey ? "previousHit" : "nextHit", Escape: "escape" }[key];
  else if (help.open && key === "?") action = "help";
  // Home and End scroll a box of output that has the focus. With Ctrl they are for the page.
  const edge = key === "Home" || key === "End";
  const taken = edge ? event.shiftKey || (!event.ctrlKey && target.matches("pre, .numbered")) : event.ctrlKey;
  if (!action || taken || event.defaultPrevented || event.metaKey || event.altKey || event.isComposing) return;
  event.preventDefault();
  run(action);
});

// A branch that runs over several rounds opens and closes as one.
main.addEventListener("click", ({ target }) => {
  const clicked = target.closest("[data-branch] > summary")?.parentNode;
  const folds = clicked ? main.querySelectorAll(`[data-branch="${clicked.dataset.branch}"]`) : [];
  for (const fold of folds) if (fold !== clicked) fold.open = !clicked.open;
});

let openedForPrint = [];
addEventListener("beforeprint", () => {
  openedForPrint = [...main.querySelectorAll("details:is(.failed, .rest, :has(.failed, .failure)):not([open])")];
  for (const fold of openedForPrint) fold.open = true;
});
addEventListener("afterprint", () => {
  for (const fold of openedForPrint) fold.open = false;
});

addEventListener("popstate", followAddress); // also when only the hash is edited
// The site's block of links comes after this script.
document.addEventListener("DOMContentLoaded", () => {
  linkToSite();
  followAddress();
});
