// "What the model saw": dims everything that was not in the request for one reply.
import { main } from "./dom.js";
import { view } from "./place.js";

// `id` is the reply's, or "" to dim nothing.
export function showRequest(id) {
  if (id === view.saw) return;
  const button = document.getElementById(id)?.querySelector(":scope > footer > [data-action=saw]");
  view.saw = button ? id : "";
  for (const each of main.querySelectorAll(".dimmed, .asking")) each.classList.remove("dimmed", "asking");
  main.querySelector("[data-action=saw][aria-pressed=true]")?.setAttribute("aria-pressed", "false");
  document.getElementById("saw").hidden = !button;
  if (!button) return;
  button.setAttribute("aria-pressed", "true");
  const reply = button.closest("article");
  reply.classList.add("asking");
  const articles = [...reply.closest(".transcript").querySelectorAll("article")];
  const positions = new Map(articles.map((article, position) => [article.id, position]));
  const now = positions.get(reply.id);
  const ends = pathEnds(reply, positions);
  const replaced = (item) => positions.get(item.dataset.until) <= now;
  articles.forEach((article, position) => {
    const sent = position <= ends.get(branchOf(article)) && !article.matches(".unseen") && !replaced(article);
    if (!sent && article !== reply) article.classList.add("dimmed");
    else for (const row of article.querySelectorAll("[data-until]")) row.classList.toggle("dimmed", replaced(row));
  });
}

function branchOf(article) {
  return article.closest("[data-branch]")?.dataset.branch;
}

// For each branch on the path to a reply, the position of its last message on that path.
function pathEnds(reply, positions) {
  const ends = new Map();
  for (let last = reply; last && !ends.has(branchOf(last)); ) {
    const branch = branchOf(last);
    ends.set(branch, positions.get(last.id));
    const fork = branch && main.querySelector(`[data-branch="${branch}"] .fork`);
    last = fork && document.getElementById(fork.hash.slice(1));
  }
  return ends;
}
