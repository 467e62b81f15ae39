// The totals and the activity chart, for the sessions that pass the filters.
const DAY = 86400000;
const MOST_BARS = 90;
const FEWEST_BARS = 14;
const wholeNumber = new Intl.NumberFormat("en");

const counted = (label, n) => label.replace("{n}", wholeNumber.format(n));
const sum = (items, key) => items.reduce((total, item) => total + (item[key] || 0), 0);
const currency = new Intl.NumberFormat("en", { style: "currency", currency: "USD" });
const dollars = (amount) => (amount > 0 && amount < 0.005 ? "<$0.01" : currency.format(amount));

function showTotals(sessions) {
  const cell = (name) => document.querySelector(`[data-total="${name}"]`);
  cell("sessions").textContent = wholeNumber.format(sessions.length);
  for (const name of ["rounds", "failures", "tokens"]) cell(name).textContent = wholeNumber.format(sum(sessions, name));
  const unknown = sessions.filter((session) => session.cost === null).length;
  const someKnown = unknown < sessions.length;
  cell("cost").textContent = someKnown ? dollars(sum(sessions, "cost")) : unknown ? labels.unknown : "–";
  if (someKnown && unknown) {
    cell("cost").append(Object.assign(document.createElement("small"), { textContent: counted(labels.unknown_for, unknown) }));
  }
}

function svgElement(tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

function showActivity(sessions) {
  const figure = document.getElementById("activity");
  const dated = sessions.filter((session) => session.time > 0);
  figure.hidden = !dated.length;
  if (figure.hidden) return;
  const last = dated.reduce((latest, session) => Math.max(latest, session.day), 0);
  const first = dated.reduce((earliest, session) => Math.min(earliest, session.day), last - FEWEST_BARS + 1);
  const daysPerBar = Math.ceil((last - first + 1) / MOST_BARS);
  const bars = Array.from({ length: Math.floor((last - first) / daysPerBar) + 1 }, () => ({ all: 0, failed: 0 }));
  for (const session of dated) {
    const bar = bars[Math.floor((session.day - first) / daysPerBar)];
    bar.all += 1;
    bar.failed += session.failures ? 1 : 0;
  }
  const date = (day) => new Date(day * DAY).toISOString().slice(0, 10);
  const top = Math.max(...bars.map((bar) => bar.all));
  const svg = figure.querySelector("svg");
  svg.setAttribute("viewBox", `0 0 ${bars.length} ${top}`);
  svg.replaceChildren(...bars.flatMap((bar, x) => {
    if (!bar.all) return [];
    const group = svgElement("g", {});
    const rect = (y, height, kind) => svgElement("rect", { x: x + 0.12, width: 0.76, y, height, class: kind });
    const title = Object.assign(svgElement("title", {}), { textContent: `${date(first + x * daysPerBar)}: ${bar.all}` });
    group.append(title, rect(top - bar.all, bar.all - bar.failed, ""), rect(top - bar.failed, bar.failed, "failed"));
    return [group];
  }));
  const caption = figure.querySelector("figcaption");
  caption.firstElementChild.textContent = date(first);
  caption.lastElementChild.textContent = date(last);
}
