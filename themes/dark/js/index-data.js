// The sessions, as render/index_page.py wrote them, and the files in search/ that hold their text and tallies.
const data = JSON.parse(document.getElementById("index-data").textContent);

export const labels = data.labels;
const segments = data.segments;
export const projects = new Map(Object.entries(data.projects)); // by folder

// Newest first.
export const sessions = data.columns.key.map(() => ({}));
for (const [name, values] of Object.entries(data.columns)) {
  for (const [number, session] of sessions.entries()) session[name] = values[number];
}
for (const session of sessions) {
  session.parent = sessions[session.parent];
  session.project = projects.get(session.directory);
  session.rewritten = session.revisions.length > 0;
  session.active_days ??= session.started_ms ? [session.started.slice(0, 10)] : [];
  session.unpriced ??= Number(session.cost === null);
}
for (const segment of segments) segment.sessions = segment.rows.map((number) => sessions[number]);

// A page opened from disk cannot use fetch(), so each search file is a script that calls this function.
window.tracefolioShard = (packed) => { document.currentScript.packed = packed; };

export async function loadShard(name) {
  const script = Object.assign(document.createElement("script"), { src: name });
  const loaded = new Promise((resolve, reject) => Object.assign(script, { onload: resolve, onerror: reject }));
  document.head.append(script);
  await loaded.finally(() => script.remove());
  const binary = atob(script.packed);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < binary.length; i++) bytes[i] = binary.charCodeAt(i);
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"))).text();
}

// Caches the `most` recently used results of `load`. Failures are not cached.
export function cached(load, most = Infinity) {
  const results = new Map();
  return (key) => {
    const result = results.get(key) ?? load(key);
    results.delete(key);
    results.set(key, result);
    result.catch(() => results.delete(key));
    if (results.size > most) results.delete(results.keys().next().value);
    return result;
  };
}

// The search index is split into segments. Returns those that hold these sessions, in the sessions' order.
// `missing` is true if a session is in no segment.
export function segmentsOf(wanted) {
  const found = new Set(wanted.map((session) => session.segment));
  return { missing: found.delete(undefined), found: [...found] };
}
for (const segment of segments) {
  for (const [slot, session] of segment.sessions.entries()) if (session) Object.assign(session, { segment, slot });
}
