const filters = document.getElementById("filters");
const findings = [...document.querySelectorAll(".finding")];

function applyFilters() {
  const severities = [...filters.querySelectorAll("[type=checkbox]:checked")].map((box) => box.value);
  const rule = filters.querySelector("select").value;
  const words = filters.querySelector("[type=search]").value.toLowerCase().split(/\s+/);
  for (const finding of findings) {
    const text = finding.textContent.toLowerCase();
    finding.hidden = !(
      severities.includes(finding.dataset.severity) &&
      (!rule || rule === finding.dataset.rule) &&
      words.every((word) => text.includes(word))
    );
  }
  const shown = findings.filter((finding) => !finding.hidden).length;
  filters.querySelector("output").value = `${shown} of ${findings.length}`;
}

if (filters) {
  filters.hidden = false;
  filters.addEventListener("input", applyFilters);
  applyFilters();
}
