// Reads out the bar under the pointer or the arrow keys. A click or Enter opens it.

export const columnsOf = (plot) => [...plot.querySelectorAll(".column")];
export const chosenIn = (plot) => columnsOf(plot).indexOf(plot.querySelector(".chosen"));

export function choose(plot, column) {
  const readout = plot.querySelector("output");
  plot.querySelector(".chosen")?.classList.remove("chosen");
  readout.textContent = column?.dataset.readout ?? "";
  if (!column) return;
  column.classList.add("chosen");
  const [bar, frame] = [column, plot].map((element) => element.getBoundingClientRect());
  const after = bar.right - frame.left + 8;
  const before = bar.left - frame.left - 8 - readout.offsetWidth;
  const fits = after + readout.offsetWidth <= frame.width;
  readout.style.left = `${fits ? after : Math.max(0, before)}px`;
}

function open(column) {
  if (column?.dataset.href) location.assign(column.dataset.href);
}

function inPlot(type, handle) {
  document.addEventListener(type, (event) => {
    const plot = event.target.closest?.(".plot");
    if (plot) handle(plot, event);
  });
}

// A finger cannot hover, so its first tap reads a bar out and its second opens it.
let wasChosen = false;
inPlot("pointerdown", (plot, { target }) => {
  wasChosen = Boolean(target.closest(".chosen"));
  choose(plot, target.closest(".column"));
});
inPlot("click", (plot, { target }) => wasChosen && open(target.closest(".column")));
inPlot("pointermove", (plot, { clientX, clientY }) => {
  const column = document.elementFromPoint(clientX, clientY)?.closest(".column");
  if (!column?.classList.contains("chosen")) choose(plot, column);
});
inPlot("pointerout", (plot, { pointerType }) => pointerType === "mouse" && choose(plot, null));
inPlot("focusout", (plot) => choose(plot, null));
inPlot("keydown", (plot, event) => {
  const columns = columnsOf(plot);
  const at = chosenIn(plot);
  const last = columns.length - 1;
  const to = { ArrowLeft: Math.max(at - 1, 0), ArrowRight: Math.min(at + 1, last), Home: 0, End: last };
  if (event.key === "Enter") open(columns[at]);
  if (event.key === "Escape") choose(plot, null);
  if (event.key in to) {
    event.preventDefault();
    choose(plot, columns[to[event.key]]);
  }
});
