// A reader's notes, and saving a copy of the page that holds them.
// This runs before any other script changes the page, since the copy is made from the original markup.
import { button, download, editNotes, guardLeaving, make, noteBox, noteLabels } from "./notes-editor.js";
import { keepOriginal } from "./notes-original.js";
import { recall, remember } from "./storage.js";

const SESSION = 'meta[name="tracefolio-session"], meta[name="tracefolio-notes-on"]';

// Markup that parses back to the same page. A parser drops the first newline of a <pre>, and turns CR into LF.
function markupOf(root) {
  const starts = [...root.querySelectorAll("pre")].map((pre) => pre.firstChild).filter((node) => node?.data?.[0] === "\n");
  for (const node of starts) node.insertData(0, "\n");
  return `<!doctype html>${root.outerHTML.replaceAll("\r", "&#13;")}`;
}

// Removes the notes from the markup of a saved copy, and returns them.
function takeNotes(root) {
  root.querySelector("#reader-notes")?.remove();
  return [...root.querySelectorAll("[data-note]")].map((box) => {
    box.remove();
    return { id: box.dataset.note, place: box.dataset.place, text: box.querySelector("p").textContent };
  });
}

function listNotes(page, notes) {
  page.getElementById("reader-notes")?.remove();
  if (!notes.length) return;
  const lines = notes.map(({ place, text }) => {
    const round = noteLabels.round.replace("{n}", place.match(/r(\d+)/)?.[1]);
    return make("p", {}, make("a", { href: `#${place}` }, round), text);
  });
  const list = make("aside", { className: "margin-note", id: "reader-notes" }, make("b", {}, noteLabels.from_reader), ...lines);
  (page.getElementById("sender-notes") ?? page.querySelector(".heading")).after(list);
}

function saveCopy(copy, notes) {
  copy.documentElement.removeAttribute("class");
  copy.querySelector(SESSION).name = "tracefolio-notes-on"; // so that `export` never takes the copy for its own file
  for (const note of notes) (copy.getElementById(note.place) ?? copy.querySelector("main")).append(noteBox(note, noteLabels.reader));
  listNotes(copy, notes);
  const file = location.pathname.split("/").pop().replace(/(_notes)?\.html?$/, "");
  const name = file.replace(/(%[0-9a-f]{2})+/gi, (bytes) => new URLSearchParams(`n=${bytes}`).get("n"));
  download(`${name || "session"}_notes.html`, markupOf(copy.documentElement), "text/html");
}

function start() {
  const saved = takeNotes(document);
  const original = keepOriginal();
  // Local storage holds the notes that were changed since this file was saved, by id.
  const key = `notes ${document.querySelector(SESSION).content} ${location.pathname}`;
  const changes = () => JSON.parse(recall(key) || "{}");
  const byId = { ...Object.fromEntries(saved.map((note) => [note.id, note])), ...changes() };
  const notes = () => Object.values(byId).filter((note) => note.text)
    .sort((one, other) => one.place.localeCompare(other.place, "en", { numeric: true }));
  let atRisk = false;

  const status = make("span", { role: "status" }, noteLabels.kept);
  const save = button(noteLabels.save, () => {
    saveCopy(original(), notes());
    atRisk = false;
  });
  const bar = make("div", { id: "note-bar" }, status, save);
  // The browser's own Save would lose the notes, or keep all that the scripts did to the page.
  save.title = save.ariaKeyShortcuts = "Control+S";
  document.addEventListener("keydown", (event) => {
    if (event.key !== "s" || !(event.ctrlKey || event.metaKey) || !bar.isConnected) return;
    event.preventDefault();
    save.click();
  });

  editNotes(notes(), noteLabels.reader, (note) => {
    byId[note.id] = note;
    const text = JSON.stringify({ ...changes(), [note.id]: note });
    remember(key, text);
    atRisk ||= recall(key) !== text;
    status.textContent = atRisk ? noteLabels.not_kept : noteLabels.kept;
    listNotes(document, notes());
    if (!bar.isConnected) document.body.prepend(bar);
  });
  listNotes(document, notes());
  if (Object.keys(changes()).length) document.body.prepend(bar);
  guardLeaving(() => atRisk && notes().length);
}

if (!document.getElementById("review")) start();
