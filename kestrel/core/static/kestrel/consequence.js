// Keeps "what this will cause" up to date while a form is filled in. The server decides either way.
const PAUSE_MS = 400;
const box = document.getElementById("consequence");
const form = box.closest("form");
let timer, latest;

function refreshSoon({ target }) {
  if (box.contains(target)) return;
  clearTimeout(timer);
  timer = setTimeout(refresh, PAUSE_MS);
}

async function refresh() {
  const body = new FormData(form);
  body.delete("_seen");
  body.set("_preview", "1");
  const asked = (latest = fetch(location.href, { method: "POST", body }).then((answer) => answer.text()));
  const page = new DOMParser().parseFromString(await asked, "text/html");
  const fresh = page.getElementById("consequence");
  if (asked !== latest || fresh?.textContent === box.textContent) return;
  box.replaceChildren(...(fresh?.childNodes ?? []));
  for (const proposal of box.querySelectorAll("data")) {
    const field = form.elements[proposal.dataset.field];
    if (field.value || field.dataset.proposed || field === document.activeElement) continue;
    field.value = field.dataset.proposed = proposal.value;
    refreshSoon({ target: field });
  }
}

form.addEventListener("input", refreshSoon);
form.addEventListener("submit", () => clearTimeout(timer));
// The admin's search fields announce a choice through jQuery alone.
window.django?.jQuery?.(form).on("select2:select", refreshSoon);

// The form can be typed in before this script has arrived.
const valuesOf = (each) => new URLSearchParams(new FormData(each)).toString();
const asServed = form.cloneNode(true);
asServed.reset();
if (valuesOf(form) !== valuesOf(asServed)) refreshSoon({ target: form });
