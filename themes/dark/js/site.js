// The way back from a session's page to the index, with the filters that were set there.
// A tab's name lasts from page to page, also from disk, where some browsers give each file its own storage.
const PREFIX = "tracefolio ";

export function rememberIndex() {
  window.name = PREFIX + location.href;
}

// `address` is that of the site's index, without a hash.
export function rememberedIndex(address) {
  const [page, hash] = window.name.slice(PREFIX.length).split("#");
  const folder = (url) => url.replace(/[^/]*$/, "");
  return hash && window.name.startsWith(PREFIX) && folder(page) === folder(address) ? `${address}#${hash}` : address;
}
