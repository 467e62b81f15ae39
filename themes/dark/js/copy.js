// The button that copies a message. It is added here, since it needs script and would make every page larger.
import { element, labels, main } from "./dom.js";

// Copies a message's text or, if it has none, its calls. innerText keeps the breaks between paragraphs.
async function copyMessage(button) {
  const article = button.parentNode;
  const holders = article.querySelectorAll(article.matches(".says") ? ":scope > .words" : ".x");
  // biome-ignore lint/performance/useDomNodeTextContent: the breaks are wanted
  const text = [...holders].map((holder) => (holder.matches(".prose") && holder.innerText) || holder.textContent).join("\n");
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    // A page served over plain HTTP has no clipboard API.
    document.addEventListener("copy", (event) => {
      event.clipboardData.setData("text/plain", text);
      event.preventDefault();
    }, { once: true });
    if (!document.execCommand("copy")) return;
  }
  button.classList.add("copied");
  setTimeout(() => button.classList.remove("copied"), 1200);
}

const model = element("button", { className: "copy", title: labels.copy });
for (const link of main.querySelectorAll("article > a")) link.after(model.cloneNode());
main.addEventListener("click", ({ target }) => target.matches(".copy") && copyMessage(target));
