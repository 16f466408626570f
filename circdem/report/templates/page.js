const collator = new Intl.Collator("en", { numeric: true });

// Numbers sort by their exact value, not by the rounded text. Missing values stay last either way.
function compareCells(first, second, direction) {
  const [a, b] = [first.dataset.value, second.dataset.value];
  if (a === "" || b === "") return (a === "") - (b === "");
  if (a === undefined || b === undefined) return direction * collator.compare(first.textContent, second.textContent);
  return direction * ((Number(a) > Number(b)) - (Number(a) < Number(b)));
}

function sortBy(header) {
  const direction = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of header.parentElement.cells) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", direction === 1 ? "ascending" : "descending");
  const body = header.closest("table").tBodies[0];
  const column = header.cellIndex;
  const rows = [...body.rows].sort((a, b) => compareCells(a.cells[column], b.cells[column], direction));
  body.replaceChildren(...rows);
}

// A Response with the bytes that `packed` of embedding.py was given.
async function unpacked(text) {
  const gzipped = await fetch(`data:application/gzip;base64,${text}`);
  return new Response(gzipped.body.pipeThrough(new DecompressionStream("gzip")));
}

// Downloads come from the page itself, so they work without the folders beside it.
async function download(link) {
  const content = await (link.dataset.packed ? unpacked(link.dataset.packed) : fetch(link.closest("figure").querySelector("img").src));
  const href = URL.createObjectURL(new Blob([await content.blob()], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: link.download }).click();
}

addEventListener("click", (event) => {
  const [header, link] = [event.target.closest(".sortable th"), event.target.closest("a[download]")];
  if (header) sortBy(header);
  if (link) {
    event.preventDefault();
    download(link);
  }
});

addEventListener("beforeprint", () => {
  const folded = document.querySelectorAll("section > details:not([open])");
  folded.forEach((details) => (details.open = true));
  addEventListener("afterprint", () => folded.forEach((details) => (details.open = false)), { once: true });
});
