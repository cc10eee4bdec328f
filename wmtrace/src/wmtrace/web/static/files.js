// Files that were picked or dropped, each as {file, name, inFolder}.

const VERSION_CONTROL = new Set([".git", ".hg", ".svn"]);
const WORD_LOCK_FILE = "~$";

export function onPick(button, input, take) {
  button.addEventListener("click", () => input.click());
  input.addEventListener("change", () => {
    const files = [...input.files].map((file) => chosen(file, file.webkitRelativePath));
    input.value = ""; // So that the same file, once changed, can be picked again.
    take(files.filter(isWanted));
  });
}

export function onDrop(take) {
  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, async (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      document.body.classList.toggle("dragging", type === "dragover");
      if (type !== "drop") return;
      // The items can be asked only during the event, so before anything is awaited.
      const walks = [...event.dataTransfer.items]
        .filter((item) => item.kind === "file")
        .map((item) => {
          const entry = item.webkitGetAsEntry();
          return entry?.isDirectory ? filesUnder(entry) : [chosen(item.getAsFile())];
        });
      take((await Promise.all(walks)).flat().filter(isWanted));
    });
  }
}

function chosen(file, path = "") {
  return { file, name: path || file.name, inFolder: Boolean(path) };
}

function isWanted({ name, inFolder }) {
  const steps = name.split("/");
  const isClutter = steps.some((step) => VERSION_CONTROL.has(step));
  return !inFolder || !(isClutter || steps.at(-1).startsWith(WORD_LOCK_FILE));
}

// What cannot be opened is kept with its `problem`, so that the list shows it.
async function filesUnder(entry) {
  const path = entry.fullPath.slice(1);
  try {
    if (entry.isFile) return [chosen(await new Promise((...ends) => entry.file(...ends)), path)];
    const reader = entry.createReader();
    const found = [];
    while (!VERSION_CONTROL.has(entry.name)) {
      const entries = await new Promise((...ends) => reader.readEntries(...ends));
      if (!entries.length) break; // They come a hundred at a time.
      found.push(...(await Promise.all(entries.map(filesUnder))));
    }
    return found.flat();
  } catch {
    return [{ name: path, inFolder: true, problem: "It cannot be opened. Check its permissions." }];
  }
}
