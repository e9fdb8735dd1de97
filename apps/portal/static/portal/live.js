// Keeps a page current. It polls a short stamp, and fetches the page only when that has changed.

const EVERY_MS = 5000;
const main = document.querySelector("main[data-stamp]");
const FOCUSABLE = "a, button, summary, [tabindex]";

async function fetched(address) {
  const response = await fetch(address, { redirect: "error" });
  if (!response.ok) throw new Error(response.statusText);
  return response.text();
}

// Whoever is reading keeps their place: the focus, the open tables and how far those are scrolled.
function replaceWith(fresh) {
  const all = (selector) => [...main.querySelectorAll(selector)];
  const focused = all(FOCUSABLE).indexOf(document.activeElement);
  const opened = all("details").map((details) => details.open);
  const scrolled = all(".scroll").map((table) => table.scrollTop);
  main.dataset.stamp = fresh.dataset.stamp;
  main.replaceChildren(...fresh.childNodes);
  all("details").forEach((details, number) => (details.open = opened[number]));
  all(".scroll").forEach((table, number) => (table.scrollTop = scrolled[number]));
  all(FOCUSABLE)[focused]?.focus({ preventScroll: true });
}

async function refresh() {
  if (document.hidden) return;
  const offline = document.querySelector("#offline");
  try {
    if ((await fetched(main.dataset.stampUrl)) !== main.dataset.stamp) {
      const page = new DOMParser().parseFromString(await fetched(location.href), "text/html");
      replaceWith(page.querySelector("main"));
    }
    offline.hidden = true;
  } catch {
    offline.hidden = false;
  }
}

async function poll() {
  await refresh();
  setTimeout(poll, EVERY_MS);
}

if (main) {
  setTimeout(poll, EVERY_MS);
  document.addEventListener("visibilitychange", refresh);
}
