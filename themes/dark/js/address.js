// The hash of the page's address, which holds the view, the folds and the place. Only place.js writes it.
import { main } from "./dom.js";

const UNNAMED = "details, pre:not(.replay), .numbered";
const folds = [...main.querySelectorAll("details")];
const roundFolds = new Set(main.querySelectorAll(".round details"));
const openAtFirst = new Set(folds.filter((fold) => fold.open));

// A fold or scroll box with no id is named by its position in the nearest element that has one, as in "r7-3-2.0".
function nameOf(target) {
  const owner = target.closest("[id]");
  return owner === target ? target.id : `${owner.id}.${[...owner.querySelectorAll(UNNAMED)].indexOf(target)}`;
}

function named(name) {
  const [id, position] = name.split(".");
  const owner = document.getElementById(id);
  const target = position ? owner?.querySelectorAll(UNNAMED)[position] : owner;
  return main.contains(target ?? null) ? target : null;
}

// A link to a part that the page does not show, such as an empty text, leads to its message.
export function placeNamed(name) {
  return named(name) ?? named(name.replace(/-\d+$/, ""));
}

// Whether a fold is open by default; an address lists only the exceptions. `all` is "open", "closed", or "" for as loaded.
function usuallyOpen(fold, all, implied) {
  return implied.includes(fold) || (all && roundFolds.has(fold) ? all === "open" : openAtFirst.has(fold));
}

export function readAddress() {
  const text = location.hash.slice(1);
  const hash = new URLSearchParams(text.includes("=") ? text : { at: text });
  const value = (key) => hash.get(key) ?? "";
  const list = (key) => value(key).split(",").filter(Boolean);
  const [open, closed] = ["open", "closed"].map((key) => new Set(list(key).map(named)));
  return {
    view: {
      query: value("q"),
      hit: Number.parseInt(value("hit"), 10) || 0,
      filter: value("filter"),
      answers: value("view") === "answers",
      saw: value("saw"),
    },
    child: value("child"),
    target: placeNamed(value("at")),
    top: hash.has("y") ? Number(value("y")) || 0 : null,
    scrolled: list("scroll").map((each) => each.split(":")).map(([name, top]) => [named(name), Number(top)]),
    setFolds(implied) {
      for (const fold of folds) fold.open = open.has(fold) || (!closed.has(fold) && usuallyOpen(fold, value("folds"), implied));
    },
  };
}

// `top` is null if a jump to `at` or to the hit restores the scroll position. Such a jump opens the folds in `implied`.
export function hashFor(view, at, top, implied, scrolled) {
  const [all, unusual] = ["", "open", "closed"]
    .map((each) => [each, folds.filter((fold) => fold.open !== usuallyOpen(fold, each, implied))])
    .reduce((best, each) => (each[1].length < best[1].length ? each : best));
  const fields = Object.entries({
    q: view.query,
    hit: view.hit || "",
    filter: view.filter,
    view: view.answers ? "answers" : "",
    saw: view.saw,
    at,
    y: top ?? "",
    folds: all,
    open: unusual.filter((fold) => fold.open).map(nameOf).join(),
    closed: unusual.filter((fold) => !fold.open).map(nameOf).join(),
    scroll: scrolled.map(([box, offset]) => `${nameOf(box)}:${offset}`).join(),
  }).filter(([, value]) => value !== "");
  if (fields.every(([key]) => key === "at")) return `#${at}`;
  return `#${String(new URLSearchParams(fields)).replace(/%2C|%3A/g, decodeURIComponent)}`;
}
