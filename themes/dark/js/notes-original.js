// Rebuilds the page as it was before scripts changed it. Only the changes are recorded, since copying a long page is slow.
const attributes = new WeakMap();
const texts = new WeakMap();
const children = new WeakMap();

function recordChanges(records) {
  const undone = new Map();
  for (const { type, target, attributeName, oldValue } of records) {
    if (type === "characterData" && !texts.has(target)) texts.set(target, oldValue);
    if (type === "attributes") attributes.set(target, { [attributeName]: oldValue, ...attributes.get(target) });
    if (type === "childList" && !children.has(target) && !undone.has(target)) undone.set(target, [...target.childNodes]);
  }
  for (const { type, target, previousSibling, addedNodes, removedNodes } of records.reverse()) {
    if (type !== "childList" || !undone.has(target)) continue;
    const nodes = undone.get(target);
    const start = addedNodes.length ? nodes.lastIndexOf(addedNodes[0]) : nodes.lastIndexOf(previousSibling) + 1;
    undone.set(target, nodes.slice(0, start).concat([...removedNodes], nodes.slice(start + addedNodes.length)));
  }
  for (const [target, nodes] of undone) children.set(target, nodes);
}

function copyOf(node, page) {
  const copy = page.importNode(node, node.localName === "template");
  if (texts.has(node)) copy.data = texts.get(node);
  for (const [name, value] of Object.entries(attributes.get(node) ?? {})) {
    if (value === null) copy.removeAttribute(name);
    else copy.setAttribute(name, value);
  }
  for (const child of children.get(node) ?? node.childNodes) copy.append(copyOf(child, page));
  return copy;
}

// Starts recording changes. Returns a function that builds a copy of the document as it was at this call.
export function keepOriginal() {
  const observer = new MutationObserver(recordChanges);
  observer.observe(document.documentElement, { subtree: true, childList: true, attributeOldValue: true, characterDataOldValue: true });
  return () => {
    recordChanges(observer.takeRecords());
    const page = document.implementation.createHTMLDocument();
    page.documentElement.replaceWith(copyOf(document.documentElement, page));
    return page;
  };
}
