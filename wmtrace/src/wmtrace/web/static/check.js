// Checking a text, or any number of files.

import { $, counted, save, say } from "./dom.js";
import { onPick } from "./files.js";
import * as list from "./list.js";
import * as report from "./report.js";
import { FileError, TokenError, attachmentName, get, jsonWith, post, showError } from "./server.js";

const MOST_FILES = 5000;
const AT_ONCE = 2;

let files = [];
let exampleText = null; // The example for which the example keys were chosen.
let run = new AbortController(); // Aborted as soon as what is on screen no longer applies.
let opened = null; // The input whose report is on screen.

export function takeFiles(chosen) {
  forget();
  if (!chosen.length) return say($("status"), "That folder holds no files.", true);
  if (chosen.length > MOST_FILES) {
    const limit = counted(MOST_FILES, "file", "files");
    return say($("status"), `That is over the limit of ${limit}. Use wmtrace scan.`, true);
  }
  $("text").value = "";
  leaveExample();
  keepFiles(chosen);
  analyse();
}

function keepFiles(chosen) {
  files = chosen;
  $("chosen").hidden = !files.length;
  $("chosen-name").textContent =
    files.length === 1 ? files[0].name : counted(files.length, "file", "files");
}

// No result outlives the input, keys or request that it answers.
function forget() {
  run.abort();
  run = new AbortController();
  opened = null;
  list.clear();
  report.clear();
  setBusy(false);
  say($("status"), "");
  return run.signal;
}

function setBusy(busy) {
  $("result").setAttribute("aria-busy", busy);
  $("progress").hidden = true;
  $("download-all").hidden = true;
}

async function analyse() {
  const signal = forget();
  if (!files.length && !$("text").value.trim()) {
    return say($("status"), "The text is blank. Paste some text, or choose a file.", true);
  }
  const options = {};
  if ($("keys")?.value === "examples") options.example_keys = true;
  for (const id of ["prompt", "password"]) if ($(id)?.value) options[id] = $(id).value;
  const sources = files.length ? files : [{ text: $("text").value }];
  const inputs = sources.map((source, index) => ({ ...source, options, number: index + 1 }));
  setBusy(true);
  try {
    await (inputs.length > 1 ? analyseAll(inputs, signal) : analyseOne(inputs[0], signal));
  } catch (error) {
    if (!signal.aborted) fail(error);
  }
}

async function analyseOne(input, signal) {
  say($("status"), "Analysing…");
  await fetchReport(input, { signal });
  setBusy(false);
  open(input);
}

async function analyseAll(inputs, signal) {
  const waiting = inputs.values(); // One iterator, from which every lane takes the next.
  let done = 0;
  const showProgress = () => {
    $("progress").hidden = false;
    $("progress").querySelector("progress").value = done / inputs.length;
    $("progress").querySelector("span").textContent = `${done} of ${inputs.length} files`;
  };
  const lane = async () => {
    for (const input of waiting) {
      await fetchReport(input, { signal, inList: true }).catch((error) => {
        if (signal.aborted || error instanceof TokenError) throw error;
        markFailed(input, error);
      });
      list.show(input, open);
      done += 1;
      showProgress();
    }
  };
  showProgress();
  await Promise.all(Array.from({ length: AT_ONCE }, lane));
  setBusy(false);
  list.summarise();
  $("download-all").hidden = false;
  if (!opened) $("overview").scrollIntoView();
  const failed = inputs.filter((input) => input.failed);
  if (failed.length === inputs.length) throw new Error(`No file was analysed. ${failed[0].failed}`);
}

async function fetchReport(input, { signal, inList = false, shaded = false }) {
  if (input.problem) throw new FileError(input.problem);
  const fields = { ...input.options, ...(input.file ? { file: input.file } : { text: input.text }) };
  if (shaded) fields.token_scores = true;
  if (inList && input.inFolder) fields.in_folder = true;
  if (input.inFolder) fields.source = input.name;
  const path = input.file ? "api/report/file" : "api/report";
  const answer = await jsonWith("verdict", await post(path, fields, { signal, patient: inList }));
  signal.throwIfAborted();
  Object.assign(input, answer, { shaded });
}

function markFailed(input, error) {
  input.html = null;
  input.failed = error.message;
  input.verdict = { status: $("overview").dataset.failed, line: error.message };
}

function open(input) {
  opened = input;
  say($("status"), "");
  say($("action-status"), "");
  list.markOpen(input);
  report.show(input);
  report.bringIntoView();
}

function fail(error) {
  forget();
  showError($("status"), error);
}

// In a list, only the result of the input concerned goes.
function withdraw(input, error) {
  if (!input.row || error instanceof TokenError) return fail(error);
  markFailed(input, error);
  list.show(input, open);
  if (!$("download-all").hidden) list.summarise();
  if (opened === input) report.clear();
  showError($("status"), error);
}

function leaveExample() {
  if (exampleText === null || exampleText === $("text").value) return;
  exampleText = null;
  $("keys").value = "server";
}

async function tryExample(name) {
  const signal = forget();
  try {
    const text = await (await get(`examples/${name}`, { signal })).text();
    signal.throwIfAborted();
    keepFiles([]);
    $("text").value = text;
    exampleText = $("text").value;
    $("keys").value = "examples";
    analyse();
  } catch (error) {
    if (!signal.aborted) fail(error);
  }
}

async function copyText() {
  const { cleaned, after_cleaning: afterCleaning } = opened;
  const conceals = opened.verdict.conceals_text;
  try {
    await navigator.clipboard.writeText(cleaned);
    const leftOut = conceals ? ", without the concealed text" : "";
    say($("action-status"), `Copied the visible text${leftOut}. ${afterCleaning}`);
  } catch {
    const message = "The browser refused to copy. It allows that only on localhost or over HTTPS.";
    say($("action-status"), message, true);
  }
}

async function downloadCleaned() {
  const input = opened;
  const { signal } = run;
  try {
    const response = await post("api/clean/file", { file: input.file }, { signal });
    const name = attachmentName(response);
    const cleaned = await response.blob();
    signal.throwIfAborted();
    save(cleaned, name);
    const has = (header) => Number(response.headers.get(header)) > 0;
    const notes = [`Saved ${name}.`, input.after_cleaning];
    if (has("wmtrace-concealed-left")) notes.push("Its concealed text is still in it.");
    if (has("wmtrace-unread-parts")) notes.push("The parts that were not read may be marked.");
    say($("action-status"), notes.join(" "));
  } catch (error) {
    if (signal.aborted) return;
    if (error instanceof FileError) withdraw(input, error);
    else showError($("action-status"), error);
  }
}

async function changeShading() {
  const input = opened;
  const { signal } = run;
  $("shading").disabled = true;
  try {
    await fetchReport(input, { signal, shaded: $("shading").checked });
    if (opened === input) report.show(input);
  } catch (error) {
    if (!signal.aborted) withdraw(input, error);
  } finally {
    $("shading").disabled = false;
  }
}

$("form").addEventListener("submit", (event) => {
  event.preventDefault();
  leaveExample();
  analyse();
});
$("text").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) $("form").requestSubmit();
});
$("text").addEventListener("input", () => {
  keepFiles([]);
  leaveExample();
});
$("keys")?.addEventListener("change", () => {
  exampleText = null;
  forget();
});
for (const id of ["text", "prompt", "password", "token"]) $(id)?.addEventListener("input", forget);
$("unchoose").addEventListener("click", () => {
  keepFiles([]);
  forget();
});
onPick($("choose"), $("file"), takeFiles);
onPick($("choose-folder"), $("folder"), takeFiles);
for (const button of document.querySelectorAll("[data-example]")) {
  button.addEventListener("click", () => tryExample(button.dataset.example));
}
$("stop").addEventListener("click", forget);
$("copy")?.addEventListener("click", copyText);
$("clean")?.addEventListener("click", downloadCleaned);
$("shading")?.addEventListener("change", changeShading);
$("download").addEventListener("click", () => report.download([opened.html], "wmtrace-report.html"));
$("download-all").addEventListener("click", () =>
  report.download(list.asHtml(), "wmtrace-reports.html"),
);
