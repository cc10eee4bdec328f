// The sortable list of several files' results.

import { $, counted } from "./dom.js";

const STATUSES = JSON.parse($("overview").dataset.statuses); // Findings first.
const rows = $("overview").querySelector("tbody");
const headings = $("overview").querySelectorAll("th[data-sort]");
const names = new Intl.Collator(undefined, { numeric: true });

const byName = (a, b) => names.compare(a.name, b.name);
const byResult = (a, b) =>
  STATUSES.indexOf(a.verdict.status) - STATUSES.indexOf(b.verdict.status) || byName(a, b);

let listed = [];
let compare = byResult;

export function clear() {
  listed = [];
  rows.replaceChildren();
  $("tally").replaceChildren();
  $("overview").hidden = true;
  sortBy($("overview").querySelector("th[data-sort=result]"), "ascending");
}

// Adds an input's row, or renews it. The other rows stay put, and so does the keyboard's focus.
export function show(input, open) {
  input.row?.remove();
  listed = listed.filter((other) => other !== input);
  input.row = rowOf(input, open);
  const next = listed.findIndex((other) => compare(input, other) < 0);
  rows.insertBefore(input.row, listed[next]?.row ?? null);
  listed.splice(next < 0 ? listed.length : next, 0, input);
  $("overview").hidden = false;
}

export function markOpen(input) {
  rows.querySelector("[aria-current]")?.removeAttribute("aria-current");
  input.row?.setAttribute("aria-current", "true");
}

// The counts, and once each the limits that hold for the keys and for every verdict.
export function summarise() {
  const counts = STATUSES.map((status) => [status, withStatus(status).length]);
  const parts = counts.filter(([, count]) => count).map(([status, count]) => `${count} ${status}`);
  const limits = new Set(listed.flatMap((input) => input.verdict.shared_limits ?? []));
  const analysed = listed.filter((input) => input.html).length;
  if (withStatus(STATUSES[0]).length) {
    const chance = Number(($("overview").dataset.alpha * analysed).toPrecision(2));
    limits.add(`Chance alone would give up to ${chance} matches on average.`);
  }
  const box = $("tally-template").content.cloneNode(true);
  box.querySelector(".headline").textContent =
    `${counted(listed.length, "file", "files")}: ${parts.join(", ")}.`;
  for (const limit of limits) {
    box.querySelector("ul").appendChild(document.createElement("li")).textContent = limit;
  }
  $("tally").replaceChildren(box);
}

// The summary, the list and every report, in the order shown.
export function asHtml() {
  const table = $("overview").querySelector(".index").cloneNode(true);
  table.querySelectorAll("button").forEach((button) => button.replaceWith(button.textContent));
  table.querySelector("[aria-current]")?.removeAttribute("aria-current");
  const reports = listed
    .filter((input) => input.html)
    .map((input) => `<div id="input-${input.number}" class="input">${input.html}</div>`);
  return [$("tally").innerHTML, table.outerHTML, ...reports];
}

function withStatus(status) {
  return listed.filter((input) => input.verdict.status === status);
}

function rowOf(input, open) {
  const row = $("row-template").content.firstElementChild.cloneNode(true);
  const link = row.querySelector("a");
  link.textContent = input.name;
  link.href = `#input-${input.number}`;
  link.addEventListener("click", (event) => {
    event.preventDefault();
    open(input);
  });
  if (!input.html) link.replaceWith(input.name);
  row.classList.toggle("found", input.verdict.has_findings === true);
  row.querySelector(".badge").textContent = input.verdict.status;
  row.querySelector(".soft").textContent = input.verdict.line;
  return row;
}

function sortBy(heading, direction) {
  headings.forEach((other) => other.removeAttribute("aria-sort"));
  heading.setAttribute("aria-sort", direction);
  const ascending = heading.dataset.sort === "name" ? byName : byResult;
  compare = direction === "ascending" ? ascending : (a, b) => ascending(b, a);
  rows.append(...listed.sort(compare).map((input) => input.row));
}

for (const heading of headings) {
  heading.querySelector("button").addEventListener("click", () => {
    sortBy(heading, heading.getAttribute("aria-sort") === "ascending" ? "descending" : "ascending");
  });
}
