// The server keeps each step that was sent. This keeps, within the tab, what is typed and not yet sent.

const form = document.querySelector("form[data-keep]");
const key = `typed:${location.pathname}`;
const isTick = (field) => ["checkbox", "radio"].includes(field.type);
const nameOf = (field) => (field.type === "radio" ? `${field.name}=${field.value}` : field.name);

if (document.querySelector("[data-forget]")) sessionStorage.clear();

if (form) {
  const fields = [...form.querySelectorAll("input:not([type=hidden], [type=file]), select")];
  const typed = JSON.parse(sessionStorage.getItem(key) ?? "{}");
  for (const field of fields.filter((each) => nameOf(each) in typed)) {
    field[isTick(field) ? "checked" : "value"] = typed[nameOf(field)];
  }
  form.addEventListener("input", () => {
    const values = fields.map((each) => [nameOf(each), isTick(each) ? each.checked : each.value]);
    sessionStorage.setItem(key, JSON.stringify(Object.fromEntries(values)));
  });
  form.addEventListener("submit", () => sessionStorage.removeItem(key));
  form.querySelector(".errorlist")?.closest(".field, fieldset").querySelector("input, select").focus();
}
