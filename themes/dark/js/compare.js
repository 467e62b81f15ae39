// The comparison page works without this script. It adds stepping between differences, and opens both sides' folds together.
import { whileLayoutSettles } from "./settling.js";

const differing = [...document.querySelectorAll(".round.differs")];
let current = -1;

function step(direction) {
  // Near its end the page cannot scroll a round to the top, so the last one visited counts while it is in sight.
  const tops = differing.map((round) => round.getBoundingClientRect().top);
  const edge = document.querySelector("nav").offsetHeight + 20;
  const below = tops.findIndex((top) => top > edge);
  const inSight = tops[current] >= 0 && tops[current] < innerHeight;
  const from = inSight ? current : (below < 0 ? tops.length : below) - (direction > 0 ? 1 : 0);
  if (differing[from + direction]) {
    current = from + direction;
    location.replace(`#${differing[current].id}`);
  }
}

function reveal() {
  const target = document.getElementById(location.hash.slice(1));
  if (!target) return;
  const folded = target.closest("details");
  if (folded) folded.open = true;
  current = differing.indexOf(target.closest(".round"));
  whileLayoutSettles(() => target.scrollIntoView());
}

for (const button of document.querySelectorAll("[data-step]")) {
  button.addEventListener("click", () => step(Number(button.dataset.step)));
}

document.addEventListener("keydown", (event) => {
  const direction = { n: 1, p: -1 }[event.key];
  if (direction && !event.ctrlKey && !event.metaKey && !event.altKey) step(direction);
});

const unfold = document.getElementById("unfold");
const folds = [...document.querySelectorAll("details:not([open])")];
unfold.addEventListener("click", () => {
  const open = unfold.getAttribute("aria-pressed") !== "true";
  unfold.setAttribute("aria-pressed", open);
  for (const fold of folds) fold.open = open;
});

document.addEventListener("click", (event) => {
  const fold = event.target.closest(".cell > details > summary")?.parentElement;
  for (const other of fold?.closest(".row").querySelectorAll(".cell > details") ?? []) {
    if (other !== fold) other.open = !fold.open;
  }
});

addEventListener("hashchange", reveal);
reveal();
