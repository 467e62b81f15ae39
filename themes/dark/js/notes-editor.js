// Writing notes beside messages: for a reader on any page, and for the sender on the review page.
import { reading } from "./place.js";

export const noteLabels = JSON.parse(document.getElementById("note-labels").textContent);

export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export function button(text, onclick) {
  return make("button", { type: "button", onclick }, text);
}

// A note is { id, place, text }. This is its markup when it is not being edited, the same as in templates/notes.html.
export function noteBox(note, heading) {
  const box = make("aside", { className: "margin-note" }, make("b", {}, heading), make("p", {}, note.text));
  Object.assign(box.dataset, { note: note.id, place: note.place });
  return box;
}

// Runs `act` on a key that is not typed into a field or a dialog.
export function onKey(key, act) {
  document.addEventListener("keydown", (event) => {
    const elsewhere = event.target.closest("input:not([type=checkbox]), textarea, dialog");
    if (event.key !== key || elsewhere || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    event.preventDefault();
    act();
  });
}

// One set of buttons serves all messages. It moves into the one that has the pointer or the focus.
export const messageTools = make("div", { className: "message-tools" });
let pointedAt = null;

export function pointedElement() {
  return pointedAt;
}

// The message that a key is meant for: where the focus is, else under the pointer, else the one being read.
export function currentMessage() {
  const focused = document.activeElement.matches(":focus-visible") && document.activeElement.closest("article");
  const read = reading();
  const next = read?.closest("article") ?? read?.querySelector("article");
  return focused || document.querySelector("article:hover") || next || document.querySelector("article");
}

function offerTools({ target }) {
  const article = target.closest("article");
  if (!article || target.closest(".message-tools, .margin-note")) return;
  pointedAt = target;
  if (messageTools.parentNode !== article) article.append(messageTools);
  messageTools.dispatchEvent(new Event("offered"));
}

// Shows `notes` and lets more be written. `changed(note)` is called on every keystroke; no text means deleted.
export function editNotes(notes, heading, changed) {
  function show(note, editing) {
    const box = noteBox(note, heading);
    const text = box.lastChild;
    const field = make("textarea", { value: note.text, rows: 3, ariaLabel: heading, hidden: true });
    const toggle = button(noteLabels.edit, () => setEditing(field.hidden));
    const remove = button(noteLabels.remove, () => {
      field.value = "";
      field.oninput();
      setEditing(false);
    });

    function setEditing(on) {
      Object.assign(text, { hidden: on, textContent: note.text });
      field.hidden = !on;
      toggle.textContent = on ? noteLabels.done : noteLabels.edit;
      if (on) field.focus();
      else if (note.text) toggle.focus();
      else {
        box.closest("article")?.querySelector("a[href]")?.focus({ preventScroll: true });
        box.remove();
      }
    }

    field.oninput = () => {
      note.text = field.value.trim();
      changed(note);
    };
    field.onkeydown = (event) => {
      const finishes = event.key === "Escape" || (event.key === "Enter" && (event.ctrlKey || event.metaKey));
      if (!finishes || event.isComposing) return;
      event.preventDefault();
      event.stopPropagation();
      setEditing(false);
    };
    box.append(field, make("div", { className: "note-buttons" }, toggle, remove));
    const place = document.getElementById(note.place);
    (place?.closest("article") ?? place ?? document.querySelector("main")).append(box);
    if (editing) setEditing(true);
  }

  function add(article) {
    if (!article) return;
    for (let fold = article.closest("details"); fold; fold = fold.parentNode.closest("details")) fold.open = true;
    show({ id: Math.random().toString(36).slice(2, 10), place: article.id, text: "" }, true);
  }

  for (const note of notes) show(note, false);
  const adder = button("+", () => add(messageTools.parentNode));
  messageTools.append(Object.assign(adder, { className: "add-note", title: noteLabels.add, ariaLabel: noteLabels.add }));
  for (const name of ["pointerover", "focusin"]) document.querySelector("main").addEventListener(name, offerTools);
  onKey("n", () => add(currentMessage()));
}

export function download(name, text, type) {
  const href = URL.createObjectURL(new Blob([text], { type }));
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// While `atRisk()`, the browser asks before the page is left or reloaded.
export function guardLeaving(atRisk) {
  addEventListener("beforeunload", (event) => {
    if (atRisk()) event.preventDefault();
  });
}
