// What every script of the session page needs.
export const main = document.querySelector("main");
export const labels = JSON.parse(document.getElementById("labels").textContent);

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function topOf(target) {
  return target.getBoundingClientRect().top;
}

// Whether `target` follows `other` in the document, or is inside it.
export function comesAfter(target, other) {
  return Boolean(other.compareDocumentPosition(target) & Node.DOCUMENT_POSITION_FOLLOWING);
}

// The folds that have to be open for `target` to be read, innermost first.
export function foldsAround(target) {
  const folds = [];
  for (let fold = target.closest("details"); fold; fold = fold.parentNode.closest("details")) folds.push(fold);
  return folds;
}
