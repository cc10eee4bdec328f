// What every part of the page shares.

export const $ = (id) => document.getElementById(id);

export const counted = (number, one, many) =>
  `${number.toLocaleString("en")} ${number === 1 ? one : many}`;

export function say(line, message, isError = false) {
  line.textContent = message;
  line.classList.toggle("error", isError);
}

export function save(blob, name) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(blob);
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
