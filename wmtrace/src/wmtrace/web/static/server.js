// Requests to the server. Every failure becomes an error that names its cause.

import { $, say } from "./dom.js";

const MAX_BYTES = Number($("form").dataset.maxBytes);
const MOST_RETRIES = 20;

export class TokenError extends Error {}
export class FileError extends Error {}

// Sends {text, ...fields} as JSON, or {file, ...fields} as a form, and returns the response.
// A `patient` request waits when the server asks it to.
export async function post(path, { file, ...fields }, { signal, patient = false }) {
  const body = file ? await formOf(file, fields) : jsonOf(fields);
  for (let retries = 0; ; retries++) {
    const response = await reach(path, { method: "POST", headers: authorization(), body, signal });
    const seconds = Number(response.headers.get("retry-after"));
    if (response.ok || !patient || !seconds || retries === MOST_RETRIES) return checked(response);
    await new Promise((resume) => setTimeout(resume, 1000 * seconds));
  }
}

export async function get(path, { signal }) {
  return checked(await reach(path, { signal }));
}

// A proxy's sign-in page can come with status 200, so the answer must have the expected field.
export async function jsonWith(field, response) {
  const answer = await response.json().catch(() => null);
  if (!answer?.[field]) throw foreignAnswer(response);
  return answer;
}

// The name under which the server offers a download.
export function attachmentName(response) {
  const name = response.headers.get("content-disposition")?.match(/filename\*=utf-8''(.+)/)?.[1];
  if (!name) throw foreignAnswer(response);
  return decodeURIComponent(name);
}

// A token's fault is shown beside its field, and any other on the given line.
export function showError(line, error) {
  if (!(error instanceof TokenError)) {
    say(line, error.message, true);
    line.scrollIntoView({ block: "nearest" });
    return;
  }
  say(line, "");
  say($("token-error"), error.message, true);
  $("token").setAttribute("aria-invalid", "true");
  $("token").focus();
}

$("token")?.addEventListener("input", () => {
  say($("token-error"), "");
  $("token").removeAttribute("aria-invalid");
});

function authorization() {
  if (!$("token")) return {};
  const token = $("token").value.trim();
  if (!token) throw new TokenError("Enter the access token. Whoever runs this server has it.");
  if (/[^ -~]/.test(token)) throw wrongToken();
  return { Authorization: `Bearer ${token}` };
}

function wrongToken() {
  if (!$("token")) return new Error("The server now asks for an access token. Reload the page.");
  return new TokenError("This token is wrong. Check it with whoever runs this server.");
}

function jsonOf(fields) {
  return withinLimit(new Blob([JSON.stringify(fields)], { type: "application/json" }));
}

async function formOf(file, fields) {
  // Read here, because inside fetch an unreadable file looks the same as a stopped server.
  const bytes = await withinLimit(file).arrayBuffer().catch(() => null);
  if (bytes?.byteLength !== file.size) {
    throw new FileError(
      "The file was changed, moved or deleted after you chose it. Choose it again.",
    );
  }
  const form = new FormData();
  form.append("file", new Blob([bytes]), file.name);
  Object.entries(fields).forEach(([name, value]) => form.append(name, value));
  return form;
}

function withinLimit(blob) {
  if (blob.size <= MAX_BYTES) return blob;
  throw new Error(
    `This is over the limit of ${MAX_BYTES / 2 ** 20} MiB. Split it, or use the wmtrace command.`,
  );
}

function reach(path, options) {
  return fetch(path, options).catch(() => {
    throw new Error("The server did not answer. Check that wmtrace serve is still running.");
  });
}

async function checked(response) {
  if (response.ok) return response;
  const { code, message } = (await jsonWith("error", response)).error;
  if (!message) throw foreignAnswer(response);
  if (code === "unauthorized") throw wrongToken();
  throw new Error(message[0].toUpperCase() + message.slice(1));
}

function foreignAnswer({ status }) {
  const remedy =
    status === 413
      ? "It allows only smaller uploads: ask for its limit to be raised."
      : "Check that wmtrace serve is running behind it, and reload if it wants you to sign in.";
  return new Error(`A proxy or another server answered (HTTP ${status}), not WMTrace. ${remedy}`);
}
