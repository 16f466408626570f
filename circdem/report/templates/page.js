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

// The width of A4 paper within its margins, in pixels at the scale that page.css prints tables.
const PRINT_WIDTH = 1100;

// Copies of a wide table that each fit the paper. Its leading columns of text stand in every copy.
function partsOf(table) {
  const headers = [...table.rows[0].cells];
  const width = (cells) => cells.reduce((sum, cell) => sum + cell.offsetWidth, 0);
  if (width(headers) <= PRINT_WIDTH) return [];
  const keys = headers.splice(0, 1);
  while (!headers[0].matches(".number") && width([...keys, headers[0]]) < PRINT_WIDTH / 2) keys.push(headers.shift());
  const parts = [];
  for (const header of headers) {
    if (!parts.length || width([...parts.at(-1), header]) > PRINT_WIDTH) parts.push([...keys]);
    parts.at(-1).push(header);
  }
  return parts.map((part) => {
    const copy = Object.assign(table.cloneNode(true), { className: "part" });
    const kept = part.map((header) => header.cellIndex);
    for (const row of copy.rows) row.replaceChildren(...kept.map((place) => row.cells[place]));
    return copy;
  });
}

addEventListener("beforeprint", () => {
  const folded = document.querySelectorAll("section > details:not([open])");
  folded.forEach((details) => (details.open = true));
  document.querySelectorAll(".sortable:last-child").forEach((table) => table.after(...partsOf(table)));
  const restore = () => {
    folded.forEach((details) => (details.open = false));
    document.querySelectorAll(".part").forEach((part) => part.remove());
  };
  addEventListener("afterprint", restore, { once: true });
});
