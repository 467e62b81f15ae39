// What pages remember between visits. A sandboxed frame has no storage, and then nothing is remembered.
export function remember(key, value) {
  try {
    if (value === "") localStorage.removeItem(`tracefolio-${key}`);
    else localStorage.setItem(`tracefolio-${key}`, value);
  } catch {}
}

export function recall(key) {
  try {
    return localStorage.getItem(`tracefolio-${key}`) ?? "";
  } catch {
    return "";
  }
}
