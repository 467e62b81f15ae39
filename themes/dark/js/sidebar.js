// The sidebar's width, and the drawer that it becomes on a narrow screen.
const sidebar = document.getElementById("navigator");
const handle = document.getElementById("handle");
const [NARROWEST, WIDEST] = [260, 560];
const WIDTH_KEY = "tracefolio-sidebar";

function setWidth(pixels) {
  const width = Math.round(Math.min(WIDEST, Math.max(NARROWEST, pixels)));
  document.documentElement.style.setProperty("--sidebar", `${width}px`);
  handle.setAttribute("aria-valuenow", width);
  withStorage((storage) => storage.setItem(WIDTH_KEY, width));
}

function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null; // blocked, as in a sandboxed frame: the width is just not remembered
  }
}

function showDrawer(open) {
  sidebar.classList.toggle("open", open);
  document.querySelector("[data-action=drawer]").setAttribute("aria-expanded", open);
}

handle.addEventListener("pointerdown", (event) => {
  event.preventDefault();
  handle.setPointerCapture(event.pointerId);
});
handle.addEventListener("pointermove", (event) => handle.hasPointerCapture(event.pointerId) && setWidth(event.clientX));
handle.addEventListener("keydown", (event) => {
  const width = Number(handle.getAttribute("aria-valuenow"));
  const chosen = { ArrowLeft: width - 20, ArrowRight: width + 20, Home: NARROWEST, End: WIDEST }[event.key];
  if (!chosen) return;
  event.preventDefault();
  setWidth(chosen);
});
main.addEventListener("click", () => showDrawer(false));

const rememberedWidth = Number(withStorage((storage) => storage.getItem(WIDTH_KEY)));
if (rememberedWidth) setWidth(rememberedWidth);
