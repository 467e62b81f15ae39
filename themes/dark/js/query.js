// The query language of the index and the page. analysis/query.py implements the same one for the terminal.
// A query is terms and "quoted phrases". Each must occur somewhere, in any case, even in the middle of a word.
// Quotes that touch punctuation, as in "status": 1, are part of the text. A phrase need not be closed yet.
// A JSON key and its value are one term, with or without a space between them.
const QUERY_TERM = /["“”「]([^"“”」]+)(?:$|["“”」](?![!-/:-@[-`{-~]))|(?:\S+":\s+(?:"[^"]*)?)?\S+/gu;
const JOINED_LETTERS = { ffi: "ﬃ", ffl: "ﬄ", ff: "ﬀ", fi: "ﬁ", fl: "ﬂ", ss: "ß" };

function termSource(term) {
  let source = term.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  for (const [letters, joined] of Object.entries(JOINED_LETTERS)) source = source.replaceAll(joined, letters);
  source = source.replace(/ff[il]?|f[il]|ss/gi, (letters) => `(?:${letters}|${JOINED_LETTERS[letters.toLowerCase()]})`);
  return source.replace(/":\s*/g, '":\\s*').replace(/\s+/g, "\\s+");
}

function queryOf(given) {
  const terms = [...new Set(given)].sort((a, b) => [...b].length - [...a].length);
  const sources = terms.map(termSource);
  return {
    terms,
    patterns: sources.map((source) => new RegExp(source, "iu")),
    anyTerm: terms.length ? new RegExp(sources.join("|"), "giu") : null,
  };
}

// `patterns` has a test for each of `terms`. `anyTerm` finds them all, and is null for a blank query.
export function parseQuery(text) {
  const given = Array.from(text.matchAll(QUERY_TERM), ([whole, phrase]) => (phrase ?? whole).trim().replace(/\s+/g, " ")).filter(Boolean);
  const inARow = given.some((term) => term.includes('"')) ? text.trim() : given.join(" "); // pasted JSON keeps its quotes
  return { ...queryOf(given), whole: given.length > 1 && queryOf([inARow]) };
}

// Whether a session with these texts matches. Different terms may be in different texts.
export function matchesQuery(query, texts) {
  return query.patterns.every((pattern) => texts.some((text) => pattern.test(text)));
}

// The query to mark hits with: one phrase if the terms occur in a row, as in a pasted error message.
export function hitsQuery(query, texts) {
  return query.whole && matchesQuery(query.whole, texts) ? query.whole : query;
}
