const AXIS = { gridcolor: "#eef0f3", linecolor: "#cbd2d9", showline: true, zeroline: false, automargin: true };
const figures = JSON.parse(document.getElementById("figures").textContent);

document.querySelectorAll(".chart").forEach((element, index) => {
  const { data, layout, names } = figures[index];
  if (names) data[0].text = names.rows.map((row) => names.columns.map((column) => `${row}, ${column}`));
  Plotly.newPlot(element, data, {
    height: 330,
    margin: { l: 56, r: 12, t: 36, b: 44 },
    font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: "#3e4c59" },
    legend: { orientation: "h", x: 0, y: 1.01, yanchor: "bottom", traceorder: "normal" },
    hovermode: "closest",
    ...layout,
    xaxis: { ...AXIS, ...layout.xaxis },
    yaxis: { ...AXIS, ...layout.yaxis },
  }, { responsive: true, displayModeBar: false });
});

const naturally = new Intl.Collator("en", { numeric: true }).compare;

document.querySelectorAll("th").forEach((heading) => heading.addEventListener("click", () => {
  const isNumeric = heading.classList.contains("number");
  const sorted = heading.getAttribute("aria-sort");
  const descending = sorted ? sorted === "ascending" : isNumeric;
  for (const other of heading.parentElement.children) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
  const body = heading.closest("table").tBodies[0];
  const order = (first, second) => {
    const [a, b] = [first, second].map((row) => row.cells[heading.cellIndex]);
    return isNumeric ? a.dataset.key - b.dataset.key : naturally(a.textContent, b.textContent);
  };
  body.append(...[...body.rows].sort((a, b) => (descending ? order(b, a) : order(a, b))));
}));
