// The tree of rounds. A round's entries are read from the conversation when first needed.
const tree = document.getElementById("tree");
const nodes = tree.querySelectorAll(".node");
const rounds = [...main.querySelectorAll(".round")].map((section, position) => ({ section, position, node: nodes[position] }));
const roundsByElement = new Map(rounds.flatMap((round) => [[round.section, round], [round.node, round]]));
const FILTERS = {
  all: () => true,
  user: (entry) => entry.role === "user",
  assistant: (entry) => entry.role === "assistant",
  injection: (entry) => entry.badges.includes("injection"),
  failures: (entry) => entry.failed,
};
const BADGES = { injection: "⚡", reasoning: "🧠", tool: "🔧", branch: "" };
const ENTRIES_AT_ONCE = 400; // the rest are made as they scroll into view
const openRounds = new Set();
let currentRound;
let currentTarget; // the message or call whose entry is marked
let wanted = null; // while a search or a filter is active, the test that an entry must pass

function roundOf(inner) {
  return roundsByElement.get(inner.closest(".round, .node"));
}

// A message is one entry, and each of its calls and failures another. `parts` are what an entry stands for.
function entriesOf(round) {
  if (round.entries) return round.entries;
  round.entries = [];
  let branch;
  for (const article of round.section.querySelectorAll("article")) {
    const role = article.classList[0];
    const abandoned = article.closest("[data-branch]");
    const own = { target: article, role, abandoned, run: article.closest(".run"), parts: [], badges: [] };
    if (abandoned && abandoned !== branch) round.entries.push({ target: abandoned, parts: [], badges: ["branch"] });
    branch = abandoned;
    for (let part = article.firstElementChild; part; part = part.nextElementSibling) {
      const [kind, variety] = part.className.split(" ");
      const failed = kind === "row" && part.classList.contains("failed");
      if (variety === "call" || failed) {
        const inside = failed || (part.childElementCount > 2 && part.querySelector(".failed"));
        round.entries.push({ target: part, role, abandoned, parts: [part], badges: variety === "call" ? ["tool"] : [], failed: Boolean(inside) });
      } else if (kind === "row" || kind === "attachment" || variety === "words") {
        if (own.parts.push(part) === 1) round.entries.push(own);
        if (Object.hasOwn(BADGES, variety) && !own.badges.includes(variety)) own.badges.push(variety);
      }
    }
  }
  return round.entries;
}

function entryItem(entry) {
  const { target, parts } = entry;
  const words = parts.find((part) => part.matches(".words"));
  const shown = words || parts[0] || target;
  const line = shown.matches(".row, .branch") ? shown.firstElementChild : null;
  const name = line && !shown.matches(".reasoning, .injection:not(.run)") ? line.querySelector("b").textContent.split(" · ")[0] : "";
  const sources = words ? [...words.children].slice(0, 3) : [line ? line.querySelector("span, i") : shown.querySelector(".x")];
  const whole = sources.map((source) => source?.textContent.slice(0, 240)).join(" ");
  const text = aroundHit(entry, shown.matches(".call:is(.read, .write, .edit)") ? fileFirst(whole) : whole);
  const badges = entry.badges.map((kind) => element("i", { className: `badge ${kind}`, role: "img", title: labels[kind] }, BADGES[kind]));
  const speaker = words ? element("b", {}, labels[entry.role] || "") : name && element("b", {}, name);
  const link = element("a", { href: `#${target.id || target.querySelector("article").id}`, title: whole }, ...badges, speaker, element("span", {}, text));
  const styles = [words && `says ${entry.role}`, entry.badges.includes("tool") && "call", entry.failed && "failed", entry.abandoned && "abandoned"];
  if (target === currentTarget) link.setAttribute("aria-current", "location");
  return element("li", { className: styles.filter(Boolean).join(" ") }, link);
}

// A narrow line loses its end, which in a path is the part that matters.
function fileFirst(path) {
  return path.includes(", ") ? path : path.replace(/^(.+)[\\/]([^\\/]+)$/, "$2 · $1");
}

function markEntry(target) {
  currentTarget = target;
  tree.querySelector("[aria-current]")?.removeAttribute("aria-current");
  const link = target && currentRound?.node.querySelector(`li a[href="#${target.id}"]`);
  link?.setAttribute("aria-current", "location");
  if (link && !tree.matches(":hover")) keepInSight(link);
}

function listEntries(round) {
  comingIntoView.unobserve(round.node);
  round.node.querySelector("ol")?.remove();
  const list = element("ol", {});
  const entries = entriesOf(round);
  entries.forEach((entry, position) => {
    const { run } = entry;
    if (wanted ? wanted(entry) : !run) list.append(entryItem(entry));
    else if (!wanted && run !== entries[position - 1]?.run) list.append(entryItem({ ...entry, target: run, parts: [run] }));
  });
  round.node.append(list);
  return list.childElementCount;
}

const comingIntoView = new IntersectionObserver((changes) => {
  for (const { isIntersecting, target } of changes) if (isIntersecting) listEntries(roundOf(target));
}, { root: tree, rootMargin: "200px" });

function setOpen(round, open, later = false) {
  const toggle = round.node.firstElementChild.firstElementChild;
  if (open !== openRounds.has(round)) toggle.setAttribute("aria-expanded", open);
  openRounds[open ? "add" : "delete"](round);
  if (open && !later) return listEntries(round);
  if (round.node.childElementCount > 1) round.node.lastElementChild.remove();
  comingIntoView[open ? "observe" : "unobserve"](round.node);
  return 0;
}

// Outside any round, `shown` is the one that comes next.
function enterRound(round, shown = round || rounds[0]) {
  const moved = round !== currentRound;
  currentRound?.node.classList.remove("current");
  currentRound = round;
  round?.node.classList.add("current");
  if (!wanted) {
    for (const other of openRounds) if (other !== shown) setOpen(other, false);
    if (shown && !openRounds.has(shown)) setOpen(shown, true);
  }
  if (shown && moved && !shown.node.hidden) keepInSight(shown.node);
}

function keepInSight(node) {
  const frame = tree.getBoundingClientRect();
  const { top, bottom } = node.getBoundingClientRect();
  if (top < frame.top || bottom > frame.bottom) tree.scrollTop += top - frame.top - (bottom - top < frame.height - 80 ? 52 : 0);
}

function narrowTree(test) {
  wanted = test;
  let listed = 0;
  for (const round of rounds) {
    const matches = Boolean(test) && entriesOf(round).some(test);
    const hidden = Boolean(test) && !matches;
    if (round.node.hidden !== hidden) round.node.hidden = hidden;
    if (matches || openRounds.has(round)) listed += setOpen(round, matches, listed > ENTRIES_AT_ONCE);
  }
  document.getElementById("nothing").hidden = !test || listed > 0;
  if (test) tree.scrollTop = 0;
  else if (currentRound) {
    setOpen(currentRound, true);
    keepInSight(currentRound.node);
  }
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
tree.addEventListener("dblclick", () => firstClicked && goTo(firstClicked.section));
