// The way back from a session's page to the index, with the filters that were set there.
// The address is kept in window.name, because some browsers give each file:// page its own storage.
import { recall, remember } from "./storage.js";

const PREFIX = "tracefolio ";

// A new tab has no name, so the page that `link` opens finds the index's address in storage.
export function rememberIndex(link) {
  window.name = PREFIX + location.href;
  if (link) remember(`index-for-${link.pathname}`, window.name);
}

// `address` is that of the site's index, without a hash.
export function rememberedIndex(address) {
  window.name = recall(`index-for-${location.pathname}`) || window.name;
  remember(`index-for-${location.pathname}`, "");
  const [page, hash] = window.name.slice(PREFIX.length).split("#");
  const folder = (url) => url.replace(/[^/]*$/, "");
  return hash && window.name.startsWith(PREFIX) && folder(page) === folder(address) ? `${address}#${hash}` : address;
}
