// Puts <mark> elements around the hits in one text. A `match` has the text's `holder`, the `text` and a `pattern`.
import { element } from "./dom.js";

const MARKS_AT_ONCE = 100;

export function unmark(match) {
  if (!match.marks) return;
  for (const mark of match.marks.flat()) mark.replaceWith(...mark.childNodes);
  match.holder.normalize();
  match.marks = null;
}

// The marks of one hit, which can span several nodes. The other hits of its batch are marked too.
export function marksOf(match, number) {
  const from = number - (number % MARKS_AT_ONCE);
  if (!match.marks || match.from !== from) markBatch(match, from);
  return match.marks[number - from];
}

function markBatch(match, from) {
  unmark(match);
  const spans = [];
  let number = 0;
  for (const hit of match.text.matchAll(match.pattern)) {
    if (number++ >= from && spans.push([hit.index, hit.index + hit[0].length]) === MARKS_AT_ONCE) break;
  }
  const pieces = [];
  const walker = document.createTreeWalker(match.holder, NodeFilter.SHOW_TEXT);
  for (let start = 0, next = 0; next < spans.length && walker.nextNode(); ) {
    const node = walker.currentNode;
    const end = start + node.length;
    for (let i = next; i < spans.length && spans[i][0] < end; i++) {
      pieces.push([i, node, Math.max(spans[i][0], start) - start, Math.min(spans[i][1], end) - start]);
      if (spans[i][1] <= end) next = i + 1;
    }
    start = end;
  }
  Object.assign(match, { from, marks: spans.map(() => []) });
  for (const [i, node, start, end] of pieces.reverse()) {
    // A mark around the line break between two list items or table cells would become an item or a cell.
    if (node.parentNode.matches("ul, ol, table, thead, tbody, tr")) continue;
    node.splitText(end);
    const inside = node.splitText(start);
    const made = element("mark", {});
    inside.replaceWith(made);
    made.append(inside);
    match.marks[i].unshift(made);
  }
}
