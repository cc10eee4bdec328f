// The sortable list of several files' results.

import { $, counted } from "./dom.js";

const STATUSES = JSON.parse($("overview").dataset.statuses); // Findings first.
const rows = $("overview").querySelector("tbody");
const limits = $("overview").querySelector(".limits");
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
  limits.replaceChildren();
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
  const details = counts
    .filter(([, count]) => count)
    .map(([status, count]) => `${status[0].toUpperCase()}${status.slice(1)}: ${count}.`);
  if (withStatus(STATUSES[0]).length) {
    const analysed = listed.filter((input) => input.html).length;
    const chance = Number(($("overview").dataset.alpha * analysed).toPrecision(2));
    details.push(`Chance alone would give up to ${chance} matches on average.`);
  }
  const box = $("tally-template").content.firstElementChild.cloneNode(true);
  const withFindings = listed.filter((input) => input.verdict.has_findings).length;
  box.classList.toggle("found", withFindings > 0);
  box.querySelector(".headline").textContent = headline(withFindings);
  box.querySelector(".statement").textContent = details.join(" ");
  box.querySelector("ul").replaceChildren(...sharedItems("key_caveats", "caveat"));
  limits.replaceChildren(...sharedItems("scope"));
  $("tally").replaceChildren(box);
}

function headline(withFindings) {
  const all = counted(listed.length, "file", "files");
  if (withFindings) return `Findings in ${withFindings} of ${all}.`;
  const open = listed.length - withStatus($("overview").dataset.clear).length;
  if (open) return `No findings, but ${open} of ${all} could not be tested in full.`;
  return `No findings in ${all}.`;
}

function sharedItems(field, className = "") {
  const lines = new Set(listed.flatMap((input) => input.verdict[field] ?? []));
  return [...lines].map((textContent) =>
    Object.assign(document.createElement("li"), { textContent, className }),
  );
}

// The summary, the list and every report, in the order shown.
export function asHtml() {
  const table = $("overview").querySelector(".index").cloneNode(true);
  table.querySelectorAll("button").forEach((button) => button.replaceWith(button.textContent));
  table.querySelector("[aria-current]")?.removeAttribute("aria-current");
  const reports = listed
    .filter((input) => input.html)
    .map((input) => `<div id="input-${input.number}" class="input">${input.html}</div>`);
  return [$("tally").innerHTML, table.outerHTML, limits.outerHTML, ...reports];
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
