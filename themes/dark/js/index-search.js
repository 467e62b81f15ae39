// Full-text search of the archive. site/terms.py and site/search_index.py write what this reads.
const { segments, labels } = JSON.parse(document.getElementById("index-data").textContent);

const LONGEST_TERM = 24;
const IDEOGRAPH_RUN = /[\u3040-\u30fa\u30fc-\ud7a3]+/g;
const WORD = /[a-z0-9\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u1fff]+/g;
const shardTexts = new Map();

// A page opened from disk may not fetch, but it may add a script.
window.tracefolioShard = (packed) => { document.currentScript.packed = packed; };

function loadShard(name) {
  if (!shardTexts.has(name)) {
    const script = Object.assign(document.createElement("script"), { src: name });
    const loaded = new Promise((resolve, reject) => Object.assign(script, { onload: resolve, onerror: reject }));
    document.head.append(script);
    const text = loaded.then(() => unpack(script.packed)).finally(() => script.remove());
    text.catch(() => shardTexts.delete(name));
    shardTexts.set(name, text);
  }
  return shardTexts.get(name);
}

function unpack(packed) {
  const binary = atob(packed);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < binary.length; i++) bytes[i] = binary.charCodeAt(i);
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"))).text();
}

// The beginnings of the indexed terms that a session must all have, to hold this word.
function prefixesOf(word) {
  const prefixes = (word.match(WORD) || []).map((part) => part.slice(0, LONGEST_TERM));
  for (const run of word.match(IDEOGRAPH_RUN) || []) {
    for (let i = 0; i < Math.max(1, run.length - 1); i++) prefixes.push(run.slice(i, i + 2));
  }
  // Every session has words that begin with any one letter, so a single letter has to stand alone.
  return [...new Set(prefixes)].map((prefix) => (/^[a-z0-9]$/.test(prefix) ? `${prefix} ` : prefix));
}

// One bit for each slot of the segment whose session has a term that begins so.
async function slotsWith(segment, prefix) {
  const from = prefix.trim();
  const shards = segment.shards.filter(([first], i, all) => first <= `${prefix}\uffff` && !(all[i + 1]?.[0] <= from));
  let slots = 0n;
  for (const text of await Promise.all(shards.map(([, name]) => loadShard(name)))) {
    // Terms are sorted, so those that match are neighbours.
    for (let at = text.indexOf(`\n${prefix}`); at >= 0 && text.startsWith(prefix, at + 1); ) {
      const end = text.indexOf("\n", at + 1);
      const [, first, bits] = text.slice(at + 1, end < 0 ? undefined : end).split(" ");
      slots |= BigInt(`0x${bits}`) << BigInt(first);
      at = end;
    }
  }
  return slots;
}

// The numbers of the rows whose sessions hold a lower-case word.
async function rowsHolding(word) {
  const prefixes = prefixesOf(word);
  const rows = new Set();
  if (!prefixes.length) return rows;
  await Promise.all(segments.map(async (segment) => {
    const slots = (await Promise.all(prefixes.map((prefix) => slotsWith(segment, prefix)))).reduce((a, b) => a & b);
    [...slots.toString(2)].reverse().forEach((bit, slot) => bit === "1" && rows.add(segment.rows[slot]));
  }));
  return rows;
}
