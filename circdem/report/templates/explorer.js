const $ = (selector) => document.querySelector(`#explorer ${selector}`);
const element = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });
const study = JSON.parse($("#study").textContent);
const controls = $("form").elements;
const features = await (await unpacked($("#counts").dataset.features)).json();
const counts = new Float32Array(await (await unpacked($("#counts").dataset.packed)).arrayBuffer());
let chart, chosenId, loading;

function formatted(value) {
  if (value === null) return "–";
  if (value && (Math.abs(value) < 0.001 || Math.abs(value) >= 1e7)) return value.toExponential(1);
  return value.toLocaleString("en", Math.abs(value) < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 });
}

// The CSV writes infinity as "inf", and an apostrophe before text that a spreadsheet would run.
const asNumber = (text) => (text === "" ? null : Number(text.replace("inf", "Infinity")));
const asText = (text) => text.replace(/^'(?=\s*[=+\-@])/, "");

// Users' headings never become keys, and all of users' text is set as textContent.
const fieldOf = ({ title, position }) => (["feature_id", "gene", "log2fc", "padj", "pvalue"].includes(title) ? title : `column${position}`);
const columnOf = (column) => ({
  field: fieldOf(column),
  title: "",
  titleFormatter: () => element("span", column.title.replaceAll("_", "_\u200b")),
  formatter: (cell) => element(column.title === "feature_id" ? "button" : "span", column.numeric ? formatted(cell.getValue()) : cell.getValue()),
  sorter: column.numeric ? "number" : (a, b) => collator.compare(a, b),
  sorterParams: { alignEmptyValues: "bottom" },
  hozAlign: column.numeric ? "right" : "left",
  maxInitialWidth: column.numeric ? 110 : 280,
  tooltip: (_, cell) => element("span", cell.getValue()),
});

async function rowsOf(packed, columns) {
  const lines = Papa.parse(await (await unpacked(packed)).text(), { delimiter: ",", newline: "\n", skipEmptyLines: true }).data;
  const fields = columns.map(fieldOf);
  const texts = fields.filter((_, place) => !columns[place].numeric);
  const rows = lines.slice(1).map((line) => {
    const row = {};
    columns.forEach(({ position, numeric }, place) => (row[fields[place]] = (numeric ? asNumber : asText)(line[position])));
    row.text = texts.map((field) => row[field]).join("\n").toLowerCase();
    return row;
  });
  return rows.sort((a, b) => (a.padj ?? 2) - (b.padj ?? 2) || (a.pvalue ?? 2) - (b.pvalue ?? 2));
}

function filter() {
  const words = controls.search.value.toLowerCase().split(/[\s,]+/).filter(Boolean);
  const [padj, size, direction] = [controls.padj.value, controls.size.value, Number(controls.direction.value)];
  table.setFilter((row) =>
    (!words.length || words.some((word) => row.text.includes(word))) &&
    (padj === "" || (row.padj ?? NaN) <= Number(padj)) &&
    (size === "" || Math.abs(row.log2fc ?? NaN) >= Number(size)) &&
    (!direction || Math.sign(row.log2fc) === direction));
  const rows = table.getRows("active");
  $("#matches").textContent = `${formatted(rows.length)} of ${formatted(table.getDataCount())} circRNAs match.`;
  $("#chosen").hidden = true;
  choose(rows.find((row) => row.getIndex() === chosenId) ?? rows[0]);
}

function showCounts({ feature_id, gene }) {
  const start = features.indexOf(feature_id) * study.samples.length;
  const points = study.samples.map((sample, place) => ({ ...sample, y: counts[start + place] }));
  const described = (point) => `${point.name} (${study.groups[point.group].name}): ${formatted(point.y)}`;
  $("#chosen").hidden = start < 0;
  if (start < 0) return;
  $("#chosen h3").textContent = [gene, feature_id].filter(Boolean).join(" ");
  $("#chosen p").textContent = points.map(described).join("; ");
  const subjects = new Set(points.map((point) => point.subject).filter((subject) => subject != null));
  const lines = [...subjects].map((subject) => ({
    data: points.filter((point) => point.subject === subject),
    showLine: true, borderColor: study.lineColour, borderWidth: 1, pointRadius: 0, pointHitRadius: 0, pointHoverRadius: 0,
  }));
  const dots = { data: points, backgroundColor: points.map((point) => study.groups[point.group].colour), pointRadius: 4, clip: false };
  const groupTicks = (axis) => (axis.ticks = study.groups.map((_, value) => ({ value })));
  chart?.destroy();
  chart = new Chart($("canvas"), {
    type: "scatter",
    data: { datasets: [dots, ...lines] },
    options: {
      animation: false,
      maintainAspectRatio: false,
      plugins: { legend: { display: false }, tooltip: { filter: (item) => item.datasetIndex === 0, callbacks: { label: (item) => described(item.raw) } } },
      scales: {
        x: { min: -0.5, max: study.groups.length - 0.5, grid: { display: false }, afterBuildTicks: groupTicks, ticks: { autoSkip: false, callback: (value) => study.groups[value].name } },
        y: { beginAtZero: true, title: { display: true, text: "normalised count" } },
      },
    },
  });
}

async function load() {
  const place = (loading = controls.result.selectedIndex);
  const { file, hypothesis, columns } = study.results[place];
  const { packed } = document.querySelectorAll("#explorer .result")[place].dataset;
  const rows = await rowsOf(packed, columns);
  if (place !== loading) return;
  $("#hypothesis").textContent = hypothesis;
  $("#result-file").download = file;
  $("#result-file").dataset.packed = packed;
  // A joint test has no fold change to filter by.
  if ((controls.size.disabled = controls.direction.disabled = !columns.some((column) => column.title === "log2fc"))) {
    [controls.size.value, controls.direction.value] = ["", "0"];
  }
  table.clearData();
  table.setColumns(columns.map(columnOf));
  await table.setData(rows);
  filter();
}

function choose(row) {
  if (!row) return;
  table.deselectRow();
  row.select();
  showCounts(row.getData());
}

const table = new Tabulator($("#results"), {
  index: "feature_id",
  layout: "fitDataFill",
  pagination: true,
  paginationSize: 10,
  paginationSizeSelector: [10, 25, 100],
  paginationCounter: "rows",
  paginationButtonCount: 3,
  placeholder: "No circRNA matches. One that the filter removed before testing is not listed.",
  selectableRows: "highlight",
});
table.on("rowClick", (_, row) => {
  chosenId = row.getIndex();
  choose(row);
});
table.on("tableBuilt", load);
$("form").addEventListener("input", (event) => (event.target === controls.result ? load() : filter()));
$("form").addEventListener("submit", (event) => event.preventDefault());
