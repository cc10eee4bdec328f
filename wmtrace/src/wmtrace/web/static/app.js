"use strict";

const $ = (id) => document.getElementById(id);
const maxBytes = Number($("form").dataset.maxBytes);

let latestRequest = 0;
let shown = null; // The submission behind the report on screen, and its cleaned text.

function say(message, isError = false) {
  $("status").textContent = message;
  $("status").classList.toggle("error", isError);
}

// Sends a submission: {text} or {file}, with its options.
async function requestReport({ file, ...fields }) {
  const headers = $("token") ? { Authorization: `Bearer ${$("token").value.trim()}` } : {};
  let body;
  if (file) {
    body = new FormData();
    body.append("file", file);
    Object.entries(fields).forEach(([name, value]) => body.append(name, value));
  } else {
    body = new Blob([JSON.stringify(fields)], { type: "application/json" });
  }
  if ((file ?? body).size > maxBytes) {
    throw new Error(`This is over the limit of ${maxBytes / 2 ** 20} MiB. Split it into parts.`);
  }
  const response = await fetch(file ? "api/report/file" : "api/report", {
    method: "POST", headers, body,
  }).catch(() => {
    throw new Error("The server did not answer. Check that wmtrace serve is still running.");
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error.message);
  return answer;
}

async function analyse(input) {
  const submission = { ...input };
  if ($("keys")) submission.example_keys = $("keys").value === "examples";
  if ($("password")?.value) submission.password = $("password").value;
  const request = ++latestRequest;
  say("Analysing…");
  $("result").setAttribute("aria-busy", "true");
  let answer = null;
  let problem = "";
  try {
    answer = await requestReport(submission);
  } catch (error) {
    problem = error.message;
  }
  if (request !== latestRequest) return;
  // The server's templates escape everything, and the page's policy runs no inline script.
  $("result").innerHTML = answer?.html ?? "";
  $("result").removeAttribute("aria-busy");
  $("actions").hidden = !answer;
  shown = answer && { submission, cleaned: answer.cleaned };
  say(problem, !answer);
  if (!answer) return;
  $("result").querySelector(".text mark, .text .chip")?.scrollIntoView({ block: "center" });
  $("actions").scrollIntoView();
  $("result").querySelector(".verdict").focus({ preventScroll: true });
}

// An example's keys must not stay chosen for the next text that the user brings.
function leaveExample() {
  if ($("keys")?.dataset.forExample) {
    $("keys").value = "server";
    delete $("keys").dataset.forExample;
  }
}

function analyseFile(file) {
  if (!file) return;
  leaveExample();
  $("text").value = "";
  analyse({ file });
}

$("form").addEventListener("submit", (event) => {
  event.preventDefault();
  if ($("text").value) analyse({ text: $("text").value });
  else if (shown?.submission.file) analyse({ file: shown.submission.file });
  else say("Paste some text or choose a file first.", true);
});
$("text").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) $("form").requestSubmit();
});
$("text").addEventListener("input", leaveExample);
$("keys")?.addEventListener("change", () => delete $("keys").dataset.forExample);
$("choose").addEventListener("click", () => $("file").click());
$("file").addEventListener("change", () => {
  analyseFile($("file").files[0]);
  $("file").value = "";
});

for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dragging", type === "dragover");
    if (type === "drop") analyseFile(event.dataTransfer.files[0]);
  });
}

for (const button of document.querySelectorAll("[data-example]")) {
  button.addEventListener("click", async () => {
    const text = await (await fetch(`examples/${button.dataset.example}`)).text();
    $("text").value = text;
    $("keys").value = "examples";
    $("keys").dataset.forExample = "yes";
    analyse({ text });
  });
}

$("copy")?.addEventListener("click", async () => {
  try {
    await navigator.clipboard.writeText(shown.cleaned);
    say("Copied, without hidden payloads. A watermark in the choice of words is still there.");
  } catch {
    say("The browser refused to copy. It allows that only on localhost or over HTTPS.", true);
  }
});

$("download").addEventListener("click", async () => {
  try {
    const { html } = await requestReport({ ...shown.submission, standalone: true });
    const link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob([html], { type: "text/html" }));
    link.download = "wmtrace-report.html";
    link.click();
    URL.revokeObjectURL(link.href);
  } catch (error) {
    say(error.message, true);
  }
});

const root = document.documentElement;
if (localStorage.theme) root.dataset.theme = localStorage.theme;
$("theme").addEventListener("click", () => {
  const systemTheme = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (root.dataset.theme ?? systemTheme) === "dark" ? "light" : "dark";
  root.dataset.theme = localStorage.theme = next;
});
