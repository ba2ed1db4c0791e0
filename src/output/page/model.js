// The page's data, and the trees that are built from it for a range of time.

/**
 * @typedef {{title: string, notes: string[], columns: {title: string, numeric: boolean}[],
 *   rows: string[][]}} TableData
 * @typedef {{file: string, line: number, routine: number, callee: number, nodes: number[],
 *   first: number, text: string[], problem: string, remarks: string[]}} LineData
 * @typedef {{interval: number, lanes: {label: string, cells: string}[],
 *   weights: number[][]}} TimelineData
 * @typedef {{title: string, summary: string[][], isTime: boolean, tables: TableData[],
 *   tree: {names: string[], parents: number[], routines: number[], activities: number[]},
 *   lines: LineData[], timeline?: TimelineData, change?: {base: number[], new: number[]}}} Data
 * @typedef {{name: string, total: number, self: number, base: number, baseSelf: number,
 *   activity: number, depth: number, parent: Branch?, children: Branch[]}} Branch
 */

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node|string)[]} children
 */
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** @type {Data} */
const data = JSON.parse(byId("data").textContent || "");

const activities = [
  ["Compute", "#7fb8e6"], ["MPI", "#f2a65a"], ["OpenMP waiting", "#c9a3e0"], ["Kernel", "#e58b8b"],
  ["Unsampled", "#b9b08a"], ["Blocked", "#aab2bb"], ["GPU", "#7cc79a"],
];

/** @param {number} nanoseconds */
function formatTime(nanoseconds) {
  const size = Math.abs(nanoseconds);
  if (size >= 1e11) return Math.round(nanoseconds / 1e9).toLocaleString("en") + " s";
  if (size >= 0.9995e9) return (nanoseconds / 1e9).toPrecision(3) + " s";
  if (size >= 0.9995e6) return (nanoseconds / 1e6).toPrecision(3) + " ms";
  return size === 0 ? "0" : (nanoseconds / 1e3).toPrecision(3) + " us";
}

/** @param {number} weight */
function formatWeight(weight) {
  return data.isTime ? formatTime(weight) : Math.round(weight).toLocaleString("en");
}

/** @param {number} part @param {number} whole */
function formatShare(part, whole) {
  return (whole > 0 ? (100 * part) / whole : 0).toFixed(1) + "%";
}

/**
 * Each node's own weight in a range of intervals.
 * @param {number[]?} range
 */
function selfWeights(range) {
  if (!data.timeline) return data.change ? data.change.new : [];
  const weights = data.tree.parents.map(() => 0);
  for (const pairs of range ? data.timeline.weights.slice(range[0], range[1] + 1) : data.timeline.weights) {
    for (let i = 0; i < pairs.length; i += 2) weights[pairs[i]] += pairs[i + 1];
  }
  return weights;
}

/** @param {string} name @param {Branch?} parent @param {number} activity @returns {Branch} */
function newBranch(name, parent, activity) {
  const depth = parent ? parent.depth + 1 : 0;
  const branch = {name, total: 0, self: 0, base: 0, baseSelf: 0, activity, depth, parent, children: []};
  if (parent) parent.children.push(branch);
  return branch;
}

/**
 * Joins nodes that differ only in their lines, and direct recursion. Parents come first.
 * @param {number[]} weights
 */
function topDown(weights) {
  const {names, parents, routines} = data.tree;
  const branches = [newBranch("all", null, 0)];
  const branchOf = [0];
  /** @type {Map<number, number>} */
  const known = new Map();
  for (let node = 1; node < parents.length; node++) {
    const parent = branchOf[parents[node]];
    const key = parent * names.length + routines[node];
    let index = routines[parents[node]] === routines[node] ? parent : known.get(key);
    if (index === undefined) {
      index = branches.push(newBranch(names[routines[node]], branches[parent], data.tree.activities[node])) - 1;
      known.set(key, index);
    }
    branchOf.push(index);
    branches[index].self += weights[node];
    branches[index].baseSelf += data.change ? data.change.base[node] : 0;
  }
  for (const branch of [...branches].reverse()) {
    branch.total += branch.self;
    branch.base += branch.baseSelf;
    branch.children = branch.children.filter((child) => child.total > 0).sort((a, b) => b.total - a.total);
    if (!branch.parent) continue;
    branch.parent.total += branch.total;
    branch.parent.base += branch.base;
  }
  return branches;
}

/**
 * Self and total weight by name; a stack counts once.
 * @param {Branch} root
 */
function flatten(root) {
  /** @type {Map<string, {name: string, self: number, total: number, open: number}>} */
  const rows = new Map();
  for (const pending = root.children.map((branch) => ({branch, entering: true})); pending.length > 0;) {
    const {branch, entering} = pending.splice(-1)[0];
    const row = rows.get(branch.name) || {name: branch.name, self: 0, total: 0, open: 0};
    rows.set(branch.name, row);
    row.open += entering ? 1 : -1;
    if (!entering) continue;
    row.self += branch.self;
    if (row.open === 1) row.total += branch.total;
    pending.push({branch, entering: false});
    for (const child of branch.children) pending.push({branch: child, entering: true});
  }
  return [...rows.values()];
}
