// The conversation as rounds and their entries, read from the markup when first needed.
import { main } from "./dom.js";

const STEP = ".call, .row.failed";
const BADGES = ["injection", "reasoning"];
const nodes = document.querySelectorAll("#tree .node");
export const rounds = Array.from(main.querySelectorAll(".round"), (section, i) => ({ section, node: nodes[i] }));
const byElement = new Map(rounds.flatMap((round) => [[round.section, round], [round.node, round]]));

export const FILTERS = new Map([
  ["user", (entry) => entry.role === "user"],
  ["assistant", (entry) => entry.role === "assistant"],
  ["injection", (entry) => entry.badges.includes("injection")],
  ["failures", (entry) => entry.failed],
]);

// For an element of the conversation or of the navigator.
export function roundOf(inner) {
  return byElement.get(inner.closest(".round, .node"));
}

// A round's lines in the navigator: one for each message, call and failure. `parts` are the elements that a line covers.
export function entriesOf(round) {
  round.entries ??= readEntries(round.section);
  return round.entries;
}

function readEntries(section) {
  const entries = [];
  let branch;
  for (const article of section.querySelectorAll("article")) {
    const role = ["user", "assistant"].find((each) => article.classList.contains(each));
    const abandoned = article.closest("[data-branch]");
    const message = { target: article, role, abandoned, run: article.closest(".run"), parts: [], badges: [] };
    if (abandoned && abandoned !== branch) entries.push({ target: abandoned, parts: [], badges: ["branch"] });
    branch = abandoned;
    for (const part of article.querySelectorAll(":scope > [id]")) {
      if (part.matches(STEP)) {
        const failed = part.matches(".failed") || Boolean(part.querySelector(".failed"));
        entries.push({ target: part, role, abandoned, parts: [part], badges: part.matches(".call") ? ["tool"] : [], failed });
        continue;
      }
      if (message.parts.push(part) === 1) entries.push(message);
      message.badges.push(...BADGES.filter((badge) => part.classList.contains(badge) && !message.badges.includes(badge)));
    }
  }
  return entries;
}

// The entry for an element or, failing that, for the message that holds it.
export function entryOf(inner) {
  const round = roundOf(inner);
  if (!round) return undefined;
  round.byPart ??= new Map(entriesOf(round).flatMap((entry) => [entry.target, ...entry.parts].map((part) => [part, entry])));
  const article = inner.closest("article");
  return round.byPart.get(inner.closest("article > [id]")) ?? round.byPart.get(article) ?? round.byPart.get(article?.querySelector("[id]"));
}
