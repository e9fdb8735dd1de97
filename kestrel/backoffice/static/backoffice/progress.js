// While a form's files are worked on, shows how far that is.
document.addEventListener("submit", ({ target: form }) => {
  const url = form.querySelector("[data-progress]")?.dataset.progress;
  if (!url || form.querySelector("progress")) return;
  const label = form.appendChild(document.createElement("label"));
  const bar = label.appendChild(document.createElement("progress"));
  const words = label.appendChild(document.createElement("span"));
  label.className = "progress";
  bar.max = 100;
  words.textContent = "Sending the files";
  setInterval(async () => {
    const [work] = await (await fetch(url)).json();
    if (work) [words.textContent, bar.value] = work;
  }, 500);
});
