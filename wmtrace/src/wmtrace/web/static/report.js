// The report on screen: finding places in it, and saving it.

import { $, save } from "./dom.js";

const LEAD_IN_PIXELS = 70;
const SETTLING_FRAMES = 8;

export function clear() {
  $("result").replaceChildren();
  $("actions").hidden = true;
}

export function show(input) {
  // The server's templates escape everything, and the page's policy runs no inline script.
  $("result").innerHTML = input.html;
  $("actions").hidden = false;
  if ($("shading")) {
    $("shading").checked = input.shaded;
    $("shading").parentElement.hidden = !input.can_shade;
    $("clean").hidden = !input.file;
  }
  const foremost = $("result").querySelector(".text [data-foremost]");
  if (foremost) scrollPanelTo(foremost);
}

export function bringIntoView() {
  $("actions").scrollIntoView();
  $("result").querySelector(".verdict").focus({ preventScroll: true });
}

// Saved from what is on screen, so the file cannot differ from it.
export function download(parts, name) {
  const [opening, closing] = $("result").dataset.standalone.split("<!-- reports -->");
  save(new Blob([opening, ...parts, closing], { type: "text/html" }), name);
}

// Blocks of text get their true height only once they are near, which moves the target.
function scrollPanelTo(target, frames = SETTLING_FRAMES) {
  const panel = target.closest(".text");
  const below = target.getBoundingClientRect().top - panel.getBoundingClientRect().top;
  panel.scrollTop += below - LEAD_IN_PIXELS;
  if (frames) requestAnimationFrame(() => scrollPanelTo(target, frames - 1));
}

$("result").addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  if (!link) return;
  event.preventDefault();
  const target = $(link.hash.slice(1));
  target.closest(".text").scrollIntoView({ block: "center" });
  target.closest(".text").focus({ preventScroll: true });
  scrollPanelTo(target);
});
