// Search of the whole site. A segment's text is searched only if its word list, where it has one, matches the query.
// site/search_index.py writes both files.
import { cached, loadShard, segmentsOf, sessions } from "./index-data.js";
import { hitsQuery, matchesQuery, parseQuery } from "./query.js";

const NOT_IN_A_WORD = /[^\w.\u0080-\uffff-]|[\s“”「」]/g;
const SEGMENTS_AT_ONCE = 4;
const SEGMENTS_KEPT = 24;
const MOST_SNIPPETS = 3;
const BEFORE = 40;
const AFTER = 160;

const wordsOf = cached((segment) => loadShard(segment.words));
// For each session of the segment, its current page and then its revisions.
const pagesOf = cached(async (segment) => (await loadShard(segment.text)).split("\x1b\x1b").map((each) => each.split("\x1b")), SEGMENTS_KEPT);
const bodyOf = (page) => page.slice(page.indexOf("\0"));

// On a site that has word lists, preloads the newest text (for common words) and every word list (for rare ones).
export async function prepareSearch() {
  const { found } = segmentsOf(sessions);
  if (found[0]?.words) await Promise.allSettled([pagesOf(found[0]), wordsOf(found[0])]);
  for (const segment of found) if (segment.words) await wordsOf(segment).catch(() => {});
}

// Searches these sessions, roughly in their order. After each segment it yields `matches` (each a session and the index
// of its first matching page), `done` (from 0 to 1), and `failed` (whether something could not be searched).
export async function* search(query, among) {
  const words = parseQuery(query.terms.join(" ").replace(NOT_IN_A_WORD, " "));
  const mayMatch = async (segment) => !segment.words || matchesQuery(words, [await wordsOf(segment)]);
  const load = async (segment) => ((await mayMatch(segment)) ? pagesOf(segment) : []);
  const wanted = new Set(among);
  const { found, missing } = segmentsOf(among);
  const loading = [];
  if (missing) yield { matches: [], done: 0, failed: true };
  for (const [number, segment] of found.entries()) {
    const end = number + Math.min(number + 1, SEGMENTS_AT_ONCE); // the first results wait for one segment only
    for (const next of found.slice(number + loading.length, end)) loading.push(load(next).catch(() => null));
    const texts = await loading.shift();
    const matches = (texts ?? []).flatMap((pages, slot) => {
      const session = segment.sessions[slot];
      const position = wanted.has(session) ? pages.findIndex((page) => matchesQuery(query, [bodyOf(page)])) : -1;
      return position < 0 ? [] : [[session, position]];
    });
    yield { matches, done: (number + 1) / found.length, failed: !texts };
  }
}

// How often a page holds the query, and a few snippets: one for each term if possible, and from different rounds.
export async function hitsOf(asked, session, position) {
  const [header, ...texts] = (await pagesOf(session.segment))[session.slot][position].split("\0");
  const [revision, ...places] = header.split(" ");
  const query = hitsQuery(asked, texts);
  const holding = [];
  let count = 0;
  for (const [number, text] of texts.entries()) {
    const before = count;
    while (query.anyTerm.test(text)) count++;
    if (count > before) holding.push({ text, place: places[number], round: places[number].split("-")[0] });
  }
  // The title is in the row already, so the rounds come first.
  const inRounds = holding.filter(({ place }) => place);
  const chosen = new Map();
  for (const pattern of query.patterns) {
    if ([...chosen.values()].some(({ words }) => pattern.test(words))) continue;
    const holder = inRounds.find(({ text }) => pattern.test(text)) ?? holding.find(({ text }) => pattern.test(text));
    chosen.set(chosen.has(holder) ? { ...holder } : holder, snippet(holder, pattern));
  }
  for (const holder of inRounds) {
    if (chosen.size >= MOST_SNIPPETS) break;
    if (![...chosen.keys()].some(({ round }) => round === holder.round)) chosen.set(holder, snippet(holder, query.anyTerm));
  }
  const rank = ({ place }) => (place ? places.indexOf(place) : places.length);
  return { revision: Number(revision), query, count, snippets: [...chosen.values()].sort((a, b) => rank(a) - rank(b)) };
}

function snippet({ text, place }, pattern) {
  const at = text.search(pattern);
  const start = Math.max(0, at - BEFORE);
  const end = at + text.match(pattern)[0].length + AFTER;
  const words = text.slice(start, end).replace(/^[\udc00-\udfff]|[\ud800-\udbff]$/g, "").replace(/\s+/g, " ").trim();
  return { place, words: `${start ? "…" : ""}${words}${end < text.length ? "…" : ""}` };
}
