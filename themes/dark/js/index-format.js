// Numbers, costs, paths and links, as the list and Insights show them.
import { labels } from "./index-data.js";

export const wholeNumber = new Intl.NumberFormat("en").format;
export const shortNumber = new Intl.NumberFormat(document.documentElement.lang, { notation: "compact" }).format;
const oneDigit = new Intl.NumberFormat("en", { maximumSignificantDigits: 1 }).format;
const currency = new Intl.NumberFormat("en", { style: "currency", currency: "USD" }).format;

export const sum = (items, key) => items.reduce((total, item) => total + (item[key] || 0), 0);
export const counted = (label, n) => label.replace("{n}", wholeNumber(n));
export const countOf = (noun, n) => counted(labels.count[noun][n === 1 ? 0 : 1], n);
export const named = (names, name) => (Object.hasOwn(names, name) ? names[name] : name);

export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter(Boolean));
  return element;
}

// The sums of sessions or of their tallies. A cost that none of them has stays null.
export function spending(items) {
  const total = (key) => (items.some((item) => typeof item[key] === "number") ? sum(items, key) : null);
  return { cost: total("cost"), estimated_cost: total("estimated_cost"), unpriced: items.filter((item) => item.unpriced).length };
}

export function amountOf({ cost, estimated_cost: estimate }) {
  return (cost ?? estimate ?? null) === null ? null : (cost ?? 0) + (estimate ?? 0);
}

const dollars = (amount) => (amount > 0 && amount < 0.005 ? `$${oneDigit(amount)}` : currency(amount));

// "≈" marks a sum that includes an estimate. `unknown` is the label for the number of items with no price.
export function costElement(spent, unknown) {
  const amount = amountOf(spent);
  if (amount === null || (!amount && spent.unpriced)) return make("span", {}, spent.unpriced ? labels.unknown : "–");
  const parts = { recorded: spent.cost, estimated: spent.estimated_cost };
  const known = Object.entries(parts).filter(([, part]) => typeof part === "number");
  const title = known.map(([name, part]) => labels[name].replace("{n}", dollars(part))).join(" + ");
  const text = (typeof parts.estimated === "number" ? "≈" : "") + dollars(amount);
  return make("span", { title }, text, spent.unpriced && make("small", {}, counted(unknown, spent.unpriced)));
}

// If the path does not fit, its start is cut off and the file name stays.
export function pathElement(path) {
  const cut = path.lastIndexOf("/") + 1;
  const folders = make("span", {}, make("bdi", {}, path.slice(0, cut)));
  return make("span", { className: "path", title: path }, folders, make("span", {}, path.slice(cut)));
}

export function addressOf(page, place = "", query = "") {
  const hash = query ? new URLSearchParams(place ? { q: query, at: place } : { q: query }) : place;
  return page.split("/").map(encodeURIComponent).join("/") + (hash && `#${hash}`);
}

export const roundOf = (place) => Number(place.match(/\d+/)[0]);
export const roundName = (place) => (roundOf(place) ? labels.round.replace("{n}", roundOf(place)) : labels.inherited);
