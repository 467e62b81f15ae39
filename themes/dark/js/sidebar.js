// The sidebar's width, and the drawer that it becomes on a narrow screen.
import { holdingPlace } from "./place.js";
import { recall, remember } from "./storage.js";

const [NARROWEST, WIDEST] = [260, 560];
const sidebar = document.getElementById("navigator");
const handle = document.getElementById("handle");

function setWidth(pixels) {
  const width = Math.round(Math.min(WIDEST, Math.max(NARROWEST, pixels)));
  document.documentElement.style.setProperty("--sidebar", `${width}px`);
  handle.setAttribute("aria-valuenow", width);
  remember("sidebar", width);
}

export function showDrawer(open) {
  sidebar.classList.toggle("open", open);
  document.querySelector("#bar [data-action=drawer]").setAttribute("aria-expanded", open);
}

// Whether the drawer lies over the conversation, which it does only on a narrow screen.
export function drawerCovers() {
  return document.getElementById("shade").offsetWidth > 0;
}

handle.addEventListener("pointerdown", (event) => {
  event.preventDefault();
  handle.setPointerCapture(event.pointerId);
});
handle.addEventListener("pointermove", (event) => handle.hasPointerCapture(event.pointerId) && holdingPlace(() => setWidth(event.clientX)));
handle.addEventListener("keydown", (event) => {
  const width = Number(handle.getAttribute("aria-valuenow"));
  const chosen = { ArrowLeft: width - 20, ArrowRight: width + 20, Home: NARROWEST, End: WIDEST }[event.key];
  if (!chosen) return;
  event.preventDefault();
  holdingPlace(() => setWidth(chosen));
});

if (Number(recall("sidebar"))) setWidth(Number(recall("sidebar")));
