const collator = new Intl.Collator("en", { numeric: true });

// Numbers sort by their exact value, not by the rounded text. Missing values stay last either way.
function compareCells(first, second, direction) {
  const [a, b] = [first.dataset.value, second.dataset.value];
  if (a === "" || b === "") return (a === "") - (b === "");
  if (a === undefined || b === undefined) return direction * collator.compare(first.textContent, second.textContent);
  return direction * ((Number(a) > Number(b)) - (Number(a) < Number(b)));
}

for (const header of document.querySelectorAll("th")) {
  header.addEventListener("click", () => {
    const direction = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const other of header.parentElement.cells) other.removeAttribute("aria-sort");
    header.setAttribute("aria-sort", direction === 1 ? "ascending" : "descending");
    const body = header.closest("table").tBodies[0];
    const column = header.cellIndex;
    const rows = [...body.rows].sort((a, b) => compareCells(a.cells[column], b.cells[column], direction));
    body.replaceChildren(...rows);
  });
}
