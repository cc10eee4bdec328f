// Light or dark, remembered for every page. It runs before the page is drawn, to avoid a flash.

const root = document.documentElement;
if (localStorage.theme) root.dataset.theme = localStorage.theme;

document.addEventListener("click", (event) => {
  if (event.target.id !== "theme") return;
  const systemTheme = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (root.dataset.theme ?? systemTheme) === "dark" ? "light" : "dark";
  root.dataset.theme = localStorage.theme = next;
});
