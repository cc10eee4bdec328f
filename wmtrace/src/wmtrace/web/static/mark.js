// Making a marked copy for each recipient.

import { $, counted, save, say } from "./dom.js";
import { onPick } from "./files.js";
import { attachmentName, post, showError } from "./server.js";

let file = null;
let run = new AbortController();

export function takeFiles(chosen) {
  if (!$("mark-form")) return;
  forget();
  if (chosen.length !== 1 || !chosen[0].file) {
    return say($("mark-status"), "Copies are made of one file at a time. Choose one.", true);
  }
  $("mark-text").value = "";
  keepFile(chosen[0].file);
}

function keepFile(chosen) {
  file = chosen;
  $("mark-chosen").hidden = !file;
  $("mark-chosen-name").textContent = file?.name ?? "";
}

function forget() {
  run.abort();
  run = new AbortController();
  say($("mark-status"), "");
  return run.signal;
}

async function makeCopies() {
  const signal = forget();
  try {
    if (!file && !$("mark-text").value.trim()) {
      throw new Error("The text is blank. Paste some text, or choose a file.");
    }
    if (!$("recipients").value.trim()) throw new Error("Name the recipients, one on each line.");
    say($("mark-status"), "Marking…");
    const fields = {
      file: file ?? new File([$("mark-text").value], "text.txt"),
      recipients: $("recipients").value,
      key_id: $("mark-key").value,
    };
    const response = await post("api/copies", fields, { signal });
    const name = attachmentName(response);
    const archive = await response.blob();
    signal.throwIfAborted();
    save(archive, name);
    const copies = counted(Number(response.headers.get("wmtrace-copies")), "copy", "copies");
    const encoding = response.headers.get("wmtrace-converted-from");
    const converted = encoding ? ` They are in UTF-8, as ${encoding} cannot hold the mark.` : "";
    say($("mark-status"), `Saved ${copies} in ${name}. Send each person their own.${converted}`);
  } catch (error) {
    if (!signal.aborted) showError($("mark-status"), error);
  }
}

if ($("mark-form")) {
  $("mark-form").addEventListener("submit", (event) => {
    event.preventDefault();
    makeCopies();
  });
  $("mark-form").addEventListener("input", forget);
  $("mark-text").addEventListener("input", () => keepFile(null));
  $("mark-unchoose").addEventListener("click", () => {
    keepFile(null);
    forget();
  });
  onPick($("mark-choose"), $("mark-file"), takeFiles);
}
