// The views that are tables, trees and text.

/** @typedef {{branches: Branch[], weights: number[], matches: (name: string) => boolean, searching: boolean}} Shown */

/** @param {TableData["columns"]} columns @param {string[][]} rows */
function tableOf(columns, rows) {
  const className = (/** @type {number} */ index) => (columns[index].numeric ? "number" : "");
  return element("table", {},
    element("thead", {}, element("tr", {}, ...columns.map((column, i) => element("th", {className: className(i)}, column.title)))),
    element("tbody", {}, ...rows.map((row) => element("tr", {}, ...row.map((cell, i) => element("td", {className: className(i)}, cell))))));
}

/** @param {string} text */
function hint(text) {
  return element("p", {className: "hint"}, text);
}

function fixedTables() {
  const parts = data.tables.flatMap((table) => [element("h2", {}, table.title), tableOf(table.columns, table.rows), ...table.notes.map(hint)]);
  return element("div", {}, ...(data.timeline ? [hint("These tables cover the whole run.")] : []), ...parts);
}

/** @type {{key: "self"|"total"|"name", descending: boolean}} */
const flatOrder = {key: "self", descending: true};

/** @param {Shown} shown @returns {HTMLElement} */
function flatView(shown) {
  const mostRows = 500;
  const whole = shown.branches[0].total;
  const {key, descending} = flatOrder;
  const rows = flatten(shown.branches[0]).filter((row) => shown.matches(row.name));
  rows.sort((a, b) => (a[key] < b[key] ? -1 : Number(a[key] > b[key])) * (descending ? -1 : 1));
  const table = tableOf(
    ["Self", "%", "Total", "%", "Function"].map((title, i) => ({title, numeric: i < 4})),
    rows.slice(0, mostRows).map((row) =>
      [formatWeight(row.self), formatShare(row.self, whole), formatWeight(row.total), formatShare(row.total, whole), row.name]));
  const view = element("div", {}, table, hint(rows.length > mostRows ? `${rows.length - mostRows} more; search to find them.` : ""));
  /** @type {(typeof key)[]} */ (["self", "total", "name"]).forEach((own, index) => {
    const header = table.rows[0].cells[2 * index];
    if (own === key) header.setAttribute("aria-sort", descending ? "descending" : "ascending");
    header.replaceChildren(element("button", {onclick: () => {
      Object.assign(flatOrder, {key: own, descending: own === key ? !descending : own !== "name"});
      const sorted = flatView(shown);
      view.replaceWith(sorted);
      sorted.querySelectorAll("button")[index].focus();
    }}, header.textContent || ""));
  });
  return view;
}

/** @typedef {{name: string, total: number, expand: () => TreeRow[]}} TreeRow */

/**
 * Rows open on demand, and the heavy ones at once.
 * @param {TreeRow[]} rows @param {number} whole @param {number} levelsOpen @returns {HTMLElement[]}
 */
function treeOf(rows, whole, levelsOpen) {
  const mostRows = 200;
  const rest = rows.slice(mostRows);
  const others = {name: `[${rest.length} other${rest.length > 1 ? "s" : ""}]`, total: rest.reduce((sum, row) => sum + row.total, 0), expand: () => rest};
  return rows.slice(0, mostRows).concat(rest.length > 0 ? [others] : []).map((row) => {
    const label = `${formatShare(row.total, whole).padStart(6)} ${formatWeight(row.total).padStart(9)}  ${row.name}`;
    const children = row.expand();
    if (children.length === 0) return element("div", {className: "branch"}, label);
    const details = element("details", {open: levelsOpen > 0 && row.total > whole / 10}, element("summary", {}, label));
    details.ontoggle = () => {
      if (details.open && details.children.length === 1) details.append(...treeOf(children, whole, levelsOpen - 1));
    };
    details.dispatchEvent(new Event("toggle"));
    return details;
  });
}

/** @param {Shown} shown */
function topDownView(shown) {
  const wanted = new Set();
  for (const branch of [...shown.branches].reverse()) {
    if (wanted.has(branch) || shown.matches(branch.name)) wanted.add(branch).add(branch.parent);
  }
  /** @param {Branch} parent @param {boolean} found @returns {TreeRow[]} */
  const rows = (parent, found) => parent.children.filter((child) => found || wanted.has(child)).map((child) =>
    ({name: child.name, total: child.total, expand: () => rows(child, found || shown.matches(child.name))}));
  return element("div", {}, ...treeOf(rows(shown.branches[0], false), shown.branches[0].total, 40));
}

/** @param {Shown} shown */
function bottomUpView(shown) {
  /** @typedef {{branch: Branch?, weight: number}} Member */
  /** @param {Member[]} members @returns {TreeRow[]} */
  const rows = (members) => {
    /** @type {Map<string, Member[]>} */
    const groups = new Map();
    for (const {branch, weight} of members) {
      if (!branch || !branch.parent || weight === 0) continue;
      const group = groups.get(branch.name) || [];
      group.push({branch: branch.parent, weight});
      groups.set(branch.name, group);
    }
    return [...groups].map(([name, callers]) =>
      ({name, total: callers.reduce((sum, caller) => sum + caller.weight, 0), expand: () => rows(callers)}))
      .sort((a, b) => b.total - a.total);
  };
  const leaves = shown.branches.filter((branch) => shown.matches(branch.name)).map((branch) => ({branch, weight: branch.self}));
  return element("div", {}, ...treeOf(rows(leaves), shown.branches[0].total, 1));
}

/** @param {Shown} shown */
function sourceView(shown) {
  if (data.lines.length === 0) return hint("There is no line information. Add -g to the compiler's flags, and record again.");
  const {names} = data.tree;
  const hot = data.lines.map((line) => ({line, weight: line.nodes.reduce((sum, node) => sum + shown.weights[node], 0)}))
    .filter(({line, weight}) => weight > 0 && shown.matches(`${names[line.routine]} ${names[line.callee]} ${line.file}`))
    .sort((a, b) => b.weight - a.weight);
  return element("div", {}, ...hot.slice(0, 60).flatMap(({line, weight}) => [
    element("h2", {title: line.file}, `${formatShare(weight, shown.branches[0].total)} · ${formatWeight(weight)} · ` +
      `${line.file.split("/").pop()}:${line.line} in ${names[line.routine]}${line.callee ? " → " + names[line.callee] : ""}`),
    ...(line.problem ? [hint(line.problem)] : []),
    element("pre", {hidden: line.text.length === 0}, ...line.text.flatMap((text, i) => {
      const numbered = `${String(line.first + i).padStart(5)}  ${text}`;
      return [line.first + i === line.line ? element("mark", {}, numbered) : numbered, "\n"];
    })),
    element("ul", {}, ...line.remarks.map((remark) => element("li", {}, remark))),
  ]));
}
