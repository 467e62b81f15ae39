// The review page: choosing texts to mask and places to drop, writing notes, and saving all that as an edits file.
import { button, currentMessage, download, editNotes, guardLeaving, make, messageTools, onKey, pointedElement } from "./notes-editor.js";

const byId = (id) => document.getElementById(id);
const { edits: given, name, labels } = JSON.parse(byId("review-data").textContent);
const panel = byId("review");
const main = document.querySelector("main");
const boxes = [...panel.querySelectorAll("[data-mask], [data-drop]")];
const MOST_HIGHLIGHTS = 2000;
const STORED = `tracefolio-review ${location.pathname}`;

// The choices last as long as the tab. They name private texts, so they stay out of lasting storage.
function storedDraft() {
  try {
    return JSON.parse(sessionStorage.getItem(STORED));
  } catch {
    return null;
  }
}

const draft = storedDraft() ?? {
  title: given.title,
  summary: given.notes.filter((note) => note.place === "top").map((note) => note.text).join("\n"),
  notes: given.notes.filter((note) => note.place !== "top").map((note, id) => ({ ...note, id })),
  mask: [],
  drop: [],
  noImages: given.no_images,
  unsaved: false,
};

function saveDraft(changes = {}) {
  Object.assign(draft, { unsaved: true }, changes);
  try {
    sessionStorage.setItem(STORED, JSON.stringify(draft));
  } catch {} // the browser still asks before the page is left
}

// `list` is "mask" or "drop".
function choose(list, values, chosen) {
  const others = draft[list].filter((value) => !values.includes(value));
  saveDraft({ [list]: chosen ? [...others, ...new Set(values)] : others });
  showChoices();
}

function choiceOf({ dataset }) {
  return dataset.drop ? ["drop", dataset.drop.split(" ")] : ["mask", [dataset.mask]];
}

function showChoices() {
  for (const box of boxes) {
    const [list, values] = choiceOf(box);
    box.checked = values.every((value) => draft[list].includes(value));
  }
  const ticked = new Set(boxes.filter((box) => box.checked).flatMap((box) => choiceOf(box)[1]));
  const rows = ["mask", "drop"].flatMap((list) => draft[list].filter((value) => !ticked.has(value)).map((value) => {
    const what = list === "drop" ? make("a", { href: `#${value}` }, value) : make("code", {}, value);
    const label = make("span", {}, make("small", {}, list === "drop" ? labels.dropped : labels.masked), " ", what);
    return make("li", {}, label, button(labels.undo, () => choose(list, [value], false)));
  }));
  byId("review-own").replaceChildren(...rows);
  for (const element of main.querySelectorAll(".dropped")) element.classList.remove("dropped");
  for (const place of draft.drop) byId(place)?.classList.add("dropped");
  main.classList.toggle("no-images", draft.noImages);
  highlightMasks();
}

function highlightMasks() {
  if (!CSS.highlights) return;
  const ranges = [];
  const pattern = new RegExp(draft.mask.map((text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|"), "gi");
  const texts = document.createTreeWalker(main, NodeFilter.SHOW_TEXT);
  while (draft.mask.length && ranges.length < MOST_HIGHLIGHTS && texts.nextNode()) {
    const node = texts.currentNode;
    for (const { index, 0: found } of node.data.matchAll(pattern)) {
      ranges.push(new StaticRange({ startContainer: node, startOffset: index, endContainer: node, endOffset: index + found.length }));
    }
  }
  CSS.highlights.set("to-mask", new Highlight(...ranges.slice(0, MOST_HIGHLIGHTS)));
}

// A selection may span Markdown that the page does not show: "Acme Ltd" may be "Acme **Ltd**" in the log.
// So the text of each element and each line is masked separately.
function selectedTexts() {
  const selection = getSelection();
  if (selection.isCollapsed || !main.contains(selection.anchorNode)) return [];
  const holder = make("div", {}, selection.getRangeAt(0).cloneContents());
  for (const control of holder.querySelectorAll("button, article > :is(a, header, footer), .margin-note, .round > h2")) control.remove();
  // Spans and marks come from syntax colouring and search, so they do not split the text.
  for (const element of holder.querySelectorAll(":not(span, mark)")) {
    element.before("\n");
    element.after("\n");
  }
  return holder.textContent.split(/\n|\[masked-[a-z-]+-\d+\]/).map((text) => text.trim()).filter((text) => /[\p{L}\p{N}]/u.test(text));
}

function maskSelection() {
  choose("mask", selectedTexts(), true);
  getSelection().removeAllRanges();
}

function toggleDrop(element) {
  if (element) choose("drop", [element.id], !draft.drop.includes(element.id));
}

// The part around an element, if its message has others.
function partAround(element) {
  const part = element?.closest("article [id]");
  return part?.closest("article").querySelectorAll(":scope > [id]").length > 1 ? part : null;
}

function editsFile() {
  const drop = [...given.drop, ...draft.drop];
  // A note inside a dropped place is attached to the outermost dropped place, where the omission is shown.
  const placeOf = ({ place }) => {
    for (let element = byId(place); element; element = element.parentElement) if (drop.includes(element.id)) place = element.id;
    return place;
  };
  const notes = [{ place: "top", text: draft.summary }, ...draft.notes].filter((note) => note.text.trim());
  const edits = {
    ...given,
    title: draft.title,
    notes: notes.map((note) => ({ place: placeOf(note), text: note.text })),
    mask: [...globalThis.earlierMasks, ...draft.mask],
    drop,
    no_images: draft.noImages,
  };
  const set = Object.entries(edits).filter(([, value]) => value && value.length !== 0);
  return `${JSON.stringify(Object.fromEntries(set), null, 2)}\n`;
}

function addTypedText() {
  const text = byId("review-text").value.trim();
  if (text) choose("mask", [text], true);
  byId("review-text").value = "";
}

for (const [id, field] of [["review-title", "title"], ["review-summary", "summary"]]) {
  Object.assign(byId(id), { value: draft[field], oninput: ({ target }) => saveDraft({ [field]: target.value }) });
}
if (byId("review-images")) byId("review-images").checked = draft.noImages;
panel.addEventListener("change", ({ target }) => {
  if (target.id === "review-images") {
    saveDraft({ noImages: target.checked });
    showChoices();
  } else if (target.type === "checkbox") {
    const choices = ("all" in target.dataset ? boxes.filter((box) => target.closest("section").contains(box)) : [target]).map(choiceOf);
    if (choices.length) choose(choices[0][0], choices.flatMap(([, values]) => values), target.checked);
  }
});
byId("review-add").onclick = addTypedText;
byId("review-text").onkeydown = (event) => {
  if (event.key === "Enter" && !event.isComposing) addTypedText();
};
// The texts of --mask come from masks.js, beside this page. Edits that were saved without them would unmask them.
if (!globalThis.earlierMasks) Object.assign(byId("review-save"), { disabled: true, textContent: labels.moved });
byId("review-save").onclick = () => {
  addTypedText();
  download(name, editsFile(), "application/json");
  saveDraft({ unsaved: false });
  panel.classList.add("saved");
};

for (const row of panel.querySelectorAll("[data-kind=image] li")) {
  const place = byId(row.querySelector("a").hash.slice(1));
  const images = place?.matches(".transcript") ? [] : place?.querySelectorAll("img") ?? [];
  row.append(...[...images].map(({ src }) => make("img", { src, alt: "", loading: "lazy" })));
}

editNotes(draft.notes.filter((note) => note.text), labels.sender, (note) => {
  saveDraft({ notes: draft.notes.includes(note) ? draft.notes : [...draft.notes, note] });
});
const dropPart = button(labels.drop_part, () => toggleDrop(partAround(pointedElement())));
messageTools.append(button(labels.drop_message, () => toggleDrop(messageTools.parentNode)), dropPart);
// Aligns the buttons with the part that they would drop.
messageTools.addEventListener("offered", () => {
  const part = partAround(pointedElement());
  dropPart.hidden = !part;
  messageTools.style.top = part ? `${part.getBoundingClientRect().top - messageTools.parentNode.getBoundingClientRect().top}px` : "";
});
for (const round of main.querySelectorAll(".round")) round.querySelector("h2").append(button(labels.drop_round, () => toggleDrop(round)));
onKey("x", () => {
  const message = currentMessage();
  toggleDrop((message?.contains(pointedElement()) && partAround(pointedElement())) || message);
});

const maskButton = Object.assign(button(labels.mask_selection, maskSelection), { id: "review-selection", hidden: true });
maskButton.onmousedown = (event) => event.preventDefault(); // a click would clear the selection
document.body.append(maskButton);
document.addEventListener("selectionchange", () => {
  const selection = getSelection();
  maskButton.hidden = selection.isCollapsed || !main.contains(selection.anchorNode);
  if (maskButton.hidden) return;
  const { left, bottom } = selection.getRangeAt(0).getBoundingClientRect();
  Object.assign(maskButton.style, { left: `${Math.max(left, 0)}px`, top: `${Math.min(bottom + 8, innerHeight - 36)}px` });
});
onKey("m", maskSelection);
document.body.prepend(panel); // so that Tab reaches it before the conversation
guardLeaving(() => draft.unsaved);
showChoices();
