// The page's two views. Dropped files go to the one that is showing.

import * as check from "./check.js";
import { $ } from "./dom.js";
import { onDrop } from "./files.js";
import * as mark from "./mark.js";

for (const button of document.querySelectorAll("[data-view]")) {
  button.addEventListener("click", () => {
    for (const tab of document.querySelectorAll("nav [data-view]")) {
      const chosen = tab.dataset.view === button.dataset.view;
      tab.setAttribute("aria-pressed", chosen);
      $(tab.dataset.view).hidden = !chosen;
    }
    $(button.dataset.view).querySelector("textarea")?.focus();
  });
}

onDrop((files) => ($("check").hidden ? mark : check).takeFiles(files));
