// Sorting and filtering the table of students.
const table = document.getElementById("students");
const rows = [...table.tBodies[0].rows];
const headings = [...table.tHead.rows[0].cells];

document.getElementById("filter").addEventListener("input", ({ target }) => {
  const wanted = target.value.toLowerCase();
  for (const row of rows) row.hidden = !row.textContent.toLowerCase().includes(wanted);
});

function compare(one, other) {
  if (one.dataset.order) return one.dataset.order - other.dataset.order;
  return one.textContent.localeCompare(other.textContent, undefined, { numeric: true });
}

headings.forEach((heading, column) => heading.addEventListener("click", () => {
  const sense = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of headings) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sense > 0 ? "ascending" : "descending");
  rows.sort((one, other) => sense * compare(one.cells[column], other.cells[column]));
  table.tBodies[0].append(...rows);
}));
