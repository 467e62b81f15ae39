// Buttons, keys and links, and starting up from the URL.
const help = document.getElementById("help");
const ACTIONS = {
  search() {
    showDrawer(true);
    searchBox.focus();
    searchBox.select();
  },
  filter(button) {
    Object.assign(view, { filter: button.dataset.filter, hit: -1 });
    applySearch();
    writeHash();
  },
  answers() {
    showAnswersOnly(!view.answers);
    if (currentRound) bringIntoView(currentRound.section, "start");
    writeHash();
  },
  escape() {
    const covered = sidebar.matches(".open") && getComputedStyle(handle).display === "none";
    if (searchBox.value && (document.activeElement === searchBox || !(covered || askingButton))) {
      searchBox.value = "";
      takeQuery();
    } else {
      searchBox.blur();
      showDrawer(false);
      showRequest(null);
    }
  },
  nextHit: () => stepHit(1),
  previousHit: () => stepHit(-1),
  nextRound: () => stepRound(1),
  previousRound: () => stepRound(-1),
  nextFailure() {
    showDrawer(false);
    nextFailure();
  },
  fold: () => setFolds(false),
  unfold: () => setFolds(true),
  drawer: () => showDrawer(!sidebar.matches(".open")),
  help: () => (help.open ? help.close() : help.showModal()),
  saw: showRequest,
  replay,
};
const KEYS = { "/": "search", j: "nextRound", k: "previousRound", e: "nextFailure", f: "fold", u: "unfold", a: "answers", "?": "help", Escape: "escape" };

function setFolds(open) {
  for (const fold of main.querySelectorAll(".round details")) fold.open = open;
  if (currentRound) bringIntoView(currentRound.section, "start");
}

// A message's words if it has any, else its calls. innerText keeps the breaks between paragraphs.
async function copyMessage(button) {
  const article = button.parentNode;
  const holders = article.querySelectorAll(article.matches(".says") ? ":scope > .words" : ".x");
  const text = [...holders].map((holder) => (holder.matches(".prose") && holder.innerText) || holder.textContent).join("\n");
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    // A page served over plain HTTP has no clipboard API.
    document.addEventListener("copy", (event) => {
      event.clipboardData.setData("text/plain", text);
      event.preventDefault();
    }, { once: true });
    if (!document.execCommand("copy")) return;
  }
  button.classList.add("copied");
  setTimeout(() => button.classList.remove("copied"), 1200);
}

function followLink(event, link) {
  const target = document.getElementById(link.getAttribute("href").slice(1));
  if (!target || event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const byKeyboard = link.matches(":focus-visible");
  noteSpot();
  try {
    history.pushState(null, "", location.hash); // so that Back returns here
  } catch {
    // As in writeHash.
  }
  showDrawer(false);
  // From a narrowed tree, go to the entry's first hit.
  const hit = tree.contains(link) && target.matches("article, .row") && found.matches.find(({ item }) => item.entry?.target === target);
  if (hit) showHit(hit.first);
  else goTo(target);
  if (byKeyboard) {
    // Tab goes on from where the link led.
    const stop = target.querySelector("a[href], summary");
    (stop?.offsetParent ? stop : link).focus({ preventScroll: true });
  }
}

function followHash() {
  const { hit, ...asked } = readHash();
  const searchChanged = asked.query !== view.query || asked.filter !== view.filter;
  Object.assign(view, asked, { hit: -1 });
  searchBox.value = view.query;
  showAnswersOnly(view.answers);
  if (searchChanged) applySearch();
  const target = view.at && document.getElementById(view.at);
  if (document.getElementById(history.state?.id)) returnTo(history.state);
  else if (target && main.contains(target)) goTo(target);
  else if (found.total) showHit(hit);
  else if (!currentRound) enterRound(undefined);
}

// A page that was sent on alone must show no dead links.
function linkToSite() {
  const block = document.getElementById("site-links");
  if (!block || !/\/sessions\/[^/]*$/.test(location.pathname)) return;
  const pages = JSON.parse(block.textContent);
  for (const link of document.querySelectorAll("a[data-page]")) {
    if (Object.hasOwn(pages, link.dataset.page)) Object.assign(link, { href: pages[link.dataset.page], hidden: false });
  }
}

document.addEventListener("click", (event) => {
  const { target } = event;
  const link = target.closest("a[href^='#']");
  if (link) followLink(event, link);
  else if (target.dataset.action) ACTIONS[target.dataset.action](target);
  else if (target.matches(".copy")) copyMessage(target);
  else if (target.matches(".attachment img")) target.classList.toggle("large");
});

document.addEventListener("keydown", (event) => {
  const action = KEYS[event.key];
  const elsewhere = help.open ? action !== "help" : event.target === searchBox && action !== "escape";
  if (!action || elsewhere || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  event.preventDefault();
  ACTIONS[action]();
});

// A branch that runs over several rounds opens and closes as one.
main.addEventListener("toggle", ({ target }) => {
  const { branch } = target.dataset;
  if (!branch || Boolean(target.followedOpen) === target.open) return;
  for (const fold of main.querySelectorAll(`[data-branch="${branch}"]`)) fold.followedOpen = fold.open = target.open;
}, true);

// A command ends on its complaint, so the output of a failed one opens at its end.
main.addEventListener("toggle", ({ target }) => {
  const output = target.open && target.matches(".shell.failed") && target.querySelector(":scope > .result");
  if (output && !output.querySelector("mark")) output.scrollTop = output.scrollHeight;
}, true);

let openedForPrint = [];
addEventListener("beforeprint", () => {
  openedForPrint = [...main.querySelectorAll("details:is(.failed, .rest, :has(.failed, .failure)):not([open])")];
  for (const fold of openedForPrint) fold.open = true;
});
addEventListener("afterprint", () => {
  for (const fold of openedForPrint) fold.open = false;
});

addEventListener("popstate", followHash); // also when only the hash is edited
document.addEventListener("DOMContentLoaded", linkToSite);
followHash();
