// Links to the other pages of a site. They are disabled if the page is opened outside its site, where they would be dead.
import { element, labels, main } from "./dom.js";
import { rememberedIndex } from "./site.js";

export function callThatStarted(sessionId) {
  const link = main.querySelector(`.round a[data-page="session:${CSS.escape(sessionId)}"]`);
  return link?.parentNode.previousElementSibling.closest(".call");
}

function listForks(keys, pages) {
  const name = (key) => decodeURIComponent(pages[key]).replace(/\.html$/, "").replaceAll("_", " ");
  const links = keys.map((key) => element("a", {}, name(key)));
  for (const [i, link] of links.entries()) link.dataset.page = keys[i];
  const list = element("dd", {}, ...links.flatMap((link, i) => (i ? [" · ", link] : link)));
  main.querySelector(".heading dl").append(element("div", {}, element("dt", {}, labels.forks), list));
}

export function linkToSite() {
  const inSite = /\/sessions\/[^/]*$/.test(location.pathname);
  const pages = JSON.parse((inSite && document.getElementById("site-links")?.textContent) || "{}");
  const forks = Object.keys(pages).filter((key) => key.startsWith("fork:"));
  if (forks.length) listForks(forks, pages);
  const ownId = document.querySelector("meta[name=tracefolio-session-id]").content;
  for (const link of document.querySelectorAll("a[data-page]")) {
    const key = link.dataset.page;
    link.removeAttribute("href");
    if (!Object.hasOwn(pages, key)) continue;
    Object.assign(link, { href: pages[key], hidden: false });
    if (key === "index") link.href = rememberedIndex(link.href);
    else if (key.startsWith("session:") && link.closest(".heading")) link.hash = new URLSearchParams({ child: ownId });
  }
}
