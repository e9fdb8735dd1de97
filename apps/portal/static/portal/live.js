// Keeps a page current. It polls a short stamp, and fetches the page only when that has changed.

import { choose, chosenIn, columnsOf } from "../kestrel/chart.js";

const EVERY_MS = 5000;
const main = document.querySelector("main[data-stamp]");
const FOCUSABLE = "a, button, summary, [tabindex]";

class LoggedOut extends Error {}

// The only redirect that these addresses give is the one to the login page.
async function fetched(address) {
  const response = await fetch(address, { redirect: "manual" });
  if (response.type === "opaqueredirect") throw new LoggedOut();
  if (!response.ok) throw new Error(response.statusText);
  return response.text();
}

// Whoever is reading keeps their place: the focus, the chosen bars, the open tables and all scrolling.
function replaceWith(fresh) {
  const all = (selector) => [...main.querySelectorAll(selector)];
  const focused = all(FOCUSABLE).indexOf(document.activeElement);
  const opened = all("details").map((details) => details.open);
  const scrolled = all(".scroll").map((part) => [part.scrollLeft, part.scrollTop]);
  const chosen = all(".plot").map(chosenIn);
  const [left, top] = [scrollX, scrollY];
  main.dataset.stamp = fresh.dataset.stamp;
  main.replaceChildren(...fresh.childNodes);
  all("details").forEach((details, number) => (details.open = opened[number]));
  all(".scroll").forEach((part, number) => part.scrollTo(...(scrolled[number] ?? [0, 0])));
  all(FOCUSABLE)[focused]?.focus({ preventScroll: true });
  all(".plot").forEach((plot, number) => choose(plot, columnsOf(plot)[chosen[number]]));
  scrollTo(left, top);
}

async function refresh() {
  if (document.hidden) return;
  let trouble;
  try {
    if ((await fetched(main.dataset.stampUrl)) !== main.dataset.stamp) {
      const page = new DOMParser().parseFromString(await fetched(location.href), "text/html");
      replaceWith(page.querySelector("main"));
    }
  } catch (error) {
    trouble = error instanceof LoggedOut ? "logged-out" : "offline";
  }
  for (const notice of main.querySelectorAll("#logged-out, #offline")) {
    notice.hidden = notice.id !== trouble;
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
