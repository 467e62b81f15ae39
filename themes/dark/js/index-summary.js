// The totals and the activity chart, for the sessions that pass the filters.
import { labels } from "./index-data.js";
import { costElement, countOf, counted, spending, sum, wholeNumber } from "./index-format.js";

const DAY = 86400000;
const MOST_BARS = 90;
const FEWEST_BARS = 14;

export function showTotals(sessions) {
  const cell = (name) => document.querySelector(`[data-total="${name}"]`);
  cell("sessions").textContent = wholeNumber(sessions.length);
  for (const name of ["rounds", "failures", "tokens"]) cell(name).textContent = wholeNumber(sum(sessions, name));
  cell("cost").replaceChildren(costElement(spending(sessions), labels.unknown_for));
}

function svgElement(tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

// A session counts in each bar in which it was active. `linkTo` gives the address of a range of dates.
export function showActivity(sessions, inRange, linkTo) {
  const figure = document.getElementById("activity");
  const active = sessions.map((session) => session.active_days.filter(inRange).map((date) => Date.parse(date) / DAY));
  const days = [...new Set(active.flat())];
  figure.hidden = !days.length;
  if (figure.hidden) return;
  const last = Math.max(...days);
  const first = Math.min(...days, last - FEWEST_BARS + 1);
  const daysPerBar = Math.ceil((last - first + 1) / MOST_BARS);
  const barOf = (day) => Math.floor((day - first) / daysPerBar);
  const bars = Array.from({ length: barOf(last) + 1 }, () => ({ all: 0, failed: 0 }));
  for (const [number, session] of sessions.entries()) {
    for (const x of new Set(active[number].map(barOf))) {
      bars[x].all += 1;
      bars[x].failed += session.failures ? 1 : 0;
    }
  }
  const date = (day) => new Date(day * DAY).toISOString().slice(0, 10);
  const top = Math.max(...bars.map((bar) => bar.all));
  const svg = figure.querySelector("svg");
  svg.setAttribute("viewBox", `0 0 ${bars.length} ${top}`);
  svg.replaceChildren(...bars.flatMap((bar, x) => {
    if (!bar.all) return [];
    const [since, until] = [first + x * daysPerBar, Math.min(last, first + (x + 1) * daysPerBar - 1)].map(date);
    const group = svgElement("g", {});
    const rect = (y, height, kind) => svgElement("rect", { x: x + 0.12, width: 0.76, y, height, class: kind });
    const title = svgElement("title", {});
    title.textContent = `${since === until ? since : `${since} – ${until}`}: ${countOf("session", bar.all)}`;
    group.append(title, rect(top - bar.all, bar.all - bar.failed, ""), rect(top - bar.failed, bar.failed, "failed"));
    group.addEventListener("click", () => location.assign(linkTo({ since, until })));
    return [group];
  }));
  const scale = counted(daysPerBar > 1 ? labels.by_days : labels.by_day, daysPerBar).replace("{top}", wholeNumber(top));
  for (const [number, text] of [date(first), scale, date(last)].entries()) figure.querySelector("figcaption").children[number].textContent = text;
}
