"use strict";
// The table of every comparison. Text only ever enters the page through textContent.
(() => {
  const PAGE = 25;
  const home = document.getElementById("comparisons");

  const element = (tag, properties = {}, ...children) => {
    const node = Object.assign(document.createElement(tag), properties);
    node.append(...children);
    return node;
  };
  const count = (value) => (value === null ? "–" : value.toLocaleString("en"));
  const number = (value) => {
    if (value === null) return "–";
    const size = Math.abs(value);
    if (size < 5e-7) return "0";
    const digits = size >= 1000 ? 0 : size >= 20 ? 1 : size >= 0.1 ? 2 : 1 - Math.floor(Math.log10(size));
    const options = { minimumFractionDigits: digits, maximumFractionDigits: digits };
    return value.toLocaleString("en", options).replace("-", "−");
  };
  const interval = (low, high) => (low === null || high === null ? "–" : `${number(low)} to ${number(high)}`);
  // In the row's own unit, rounded as the page's sentences are.
  const written = (row, value, figure, plus = "") => {
    if (value === null) return "–";
    const options = { minimumFractionDigits: row.decimals, maximumFractionDigits: row.decimals };
    const size = Math.abs(value).toLocaleString("en", options);
    return (value < 0 ? "−" : value > 0 ? plus : "") + figure.replace("{}", () => size);
  };
  const gap = (row, value) => written(row, value, row.gap_figure, "+");
  const gaps = (row) => (row.ci_low === null ? "–" : `${gap(row, row.ci_low).replace(" points", "")} to ${gap(row, row.ci_high)}`);
  const pValue = (p) => (p === null ? "–" : p < 0.001 ? "<0.001" : p.toFixed(3));
  const SIGNS = { gap: "▲ ", equivalent: "✓ ", inconclusive: "? " };

  const COLUMNS = [
    { title: "Measure", key: (row) => row.measure },
    { title: "Comparison", key: (row) => `${row.axis}: ${row.contrast}` },
    { title: "Where", key: (row) => row.where },
    { title: "Verdict", key: (row) => row.verdict, show: (row) => (SIGNS[row.verdict] || "") + row.verdict },
    { title: "Size (d)", numeric: true, key: (row) => row.size, show: (row) => number(row.effect_size) },
    { title: "Gap", numeric: true, key: (row) => row.estimate, show: (row) => gap(row, row.estimate) },
    { title: "95% interval", numeric: true, key: (row) => row.ci_low, show: (row) => gaps(row) },
    { title: "Adjusted p", numeric: true, rising: true, key: (row) => row.p_adjusted, show: (row) => pValue(row.p_adjusted) },
    { title: "Family", key: (row) => row.family },
  ];
  const FILTERS = { verdict: "Verdict", family: "Family", axis: "Axis", measure: "Measure", where: "Where", kind: "Kind" };

  function readRows(data) {
    return (data.text.metric || []).map((_, index) => {
      const row = {};
      for (const [name, values] of Object.entries(data.text)) row[name] = data.strings[values[index]];
      row.words = Object.values(row).join(" ").toLowerCase();
      for (const [name, values] of Object.entries(data.numbers)) row[name] = values[index];
      row.size = row.effect_size === null ? null : Math.abs(row.effect_size);
      return row;
    });
  }

  function describe(row) {
    const parts = [
      row.mean !== null && `Means: ${written(row, row.mean, row.figure)} against ${written(row, row.mean_reference, row.figure)}.`,
      row.n !== null && `Messages: ${count(row.n)}${row.n_reference === null ? "" : ` and ${count(row.n_reference)}`}.`,
      row.odds_ratio !== null &&
        `Odds ratio: ${number(row.odds_ratio)} (${interval(row.odds_ratio_low, row.odds_ratio_high)}).`,
      row.p !== null && `Test: ${row.test}, unadjusted p ${pValue(row.p)}.`,
      `In results.json: ${row.metric}.`,
      row.note,
    ];
    return parts.filter(Boolean).join(" ");
  }

  function drawRow(row, columns) {
    const opener = element("button", { type: "button", className: "opener" }, row.measure);
    opener.setAttribute("aria-expanded", "false");
    const cells = columns.map((column, index) => {
      const content = index ? (column.show || column.key)(row) : opener;
      const cell = element("td", { className: column.numeric ? "number" : "" }, content);
      cell.dataset.title = column.title;
      return cell;
    });
    const line = element("tr", { className: `row ${row.verdict}` }, ...cells);
    let detail = null;
    line.addEventListener("click", () => {
      detail ??= element("tr", { className: "detail" }, element("td", { colSpan: columns.length }, describe(row)));
      if (detail.isConnected) detail.remove();
      else line.after(detail);
      opener.setAttribute("aria-expanded", String(detail.isConnected));
    });
    return line;
  }

  function build(data) {
    const rows = readRows(data);
    const columns = COLUMNS.filter((column) => column.title !== "Where" || rows.some((row) => row.where));
    const search = element("input", { type: "search", name: "search", placeholder: "Any word" });
    const controls = element("div", { className: "controls" }, element("label", {}, "Search", search));
    const selects = [];
    for (const [name, title] of Object.entries(FILTERS)) {
      const values = [...new Set(rows.map((row) => row[name]))].filter(Boolean).sort();
      if (values.length < 2) continue;
      const options = values.map((value) => element("option", { value }, value));
      selects.push(element("select", { name }, element("option", { value: "" }, "all"), ...options));
      controls.append(element("label", {}, title, selects.at(-1)));
    }
    // After Back a browser would fill these in without a word, so the page remembers them itself.
    const fields = [search, ...selects];
    fields.forEach((field) => Object.assign(field, { autocomplete: "off", value: history.state?.[field.name] ?? "" }));
    const status = element("p", { className: "quiet status", role: "status" });
    const body = element("tbody");
    const more = element("button", { type: "button", className: "more" }, "Show more");
    let sorted = rows;
    let shown = PAGE;

    function draw() {
      const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
      const kept = sorted.filter(
        (row) =>
          selects.every((select) => !select.value || row[select.name] === select.value) &&
          words.every((word) => row.words.includes(word)),
      );
      body.replaceChildren(...kept.slice(0, shown).map((row) => drawRow(row, columns)));
      const beyond = data.total > rows.length ? ` ${count(data.total - rows.length)} more are in results.json.` : "";
      status.textContent = `Showing ${count(Math.min(shown, kept.length))} of ${count(kept.length)} comparisons.${beyond}`;
      more.hidden = kept.length <= shown;
    }

    const headers = columns.map((column) => {
      const button = element("button", { type: "button" }, column.title);
      const header = element("th", { scope: "col", className: column.numeric ? "number" : "" }, button);
      button.addEventListener("click", () => {
        const before = header.getAttribute("aria-sort");
        const rising = before ? before === "descending" : !column.numeric || Boolean(column.rising);
        headers.forEach((other) => other.removeAttribute("aria-sort"));
        header.setAttribute("aria-sort", rising ? "ascending" : "descending");
        sorted = [...rows].sort((first, second) => {
          const [a, b] = [column.key(first), column.key(second)];
          if (a === null || b === null) return (a === null) - (b === null);
          return (a < b ? -1 : a > b ? 1 : 0) * (rising ? 1 : -1);
        });
        draw();
      });
      return header;
    });
    controls.addEventListener("input", () => {
      shown = PAGE;
      draw();
      history.replaceState(Object.fromEntries(fields.map((field) => [field.name, field.value])), "");
    });
    more.addEventListener("click", () => {
      shown *= 4;
      draw();
    });
    const table = element("table", {}, element("thead", {}, element("tr", {}, ...headers)), body);
    home.append(controls, status, element("div", { className: "scroll" }, table), more);
    draw();
  }

  if (home) build(JSON.parse(document.getElementById("comparison-data").textContent));

  // Paper cannot be clicked: unfold everything but the findings' examples, which would fill a book.
  let unfolded = [];
  addEventListener("beforeprint", () => {
    unfolded = [...document.querySelectorAll("details:not([open]):not(.finding)")];
    unfolded.forEach((details) => (details.open = true));
  });
  addEventListener("afterprint", () => unfolded.forEach((details) => (details.open = false)));
})();
