// The flame graph, with callers on top.

/**
 * A context in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 * @param {number} height
 */
function prepareCanvas(canvas, height) {
  canvas.style.height = `${height}px`;
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = "12px ui-monospace, monospace";
  context.textBaseline = "middle";
  return context;
}

/** @param {string} name */
function themeColour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(name);
}

/** @param {Branch} branch @param {Shown} shown */
function frameColour(branch, shown) {
  if (shown.searching) return shown.matches(branch.name) ? "#f5d442" : "#c3c9d0";
  if (!data.change) return activities[branch.activity][1];
  const growth = (branch.self - branch.baseSelf) / shown.branches[0].base;
  const strength = Math.min(Math.abs(growth) / 0.05, 1);
  return `hsl(${growth > 0 ? 4 : 210} ${85 * strength}% ${84 - 18 * strength}%)`;
}

/** @param {Branch} branch @param {Branch} root */
function describeFrame(branch, root) {
  const text = `${branch.name}: ${formatWeight(branch.total)} (${formatShare(branch.total, root.total)}), self ${formatWeight(branch.self)}`;
  return data.change ? `${text}; in the base ${formatWeight(branch.base)}, self ${formatWeight(branch.baseSelf)}` : text;
}

/** @param {Shown} shown */
function matchedShare(shown) {
  let matched = 0;
  for (const pending = [...shown.branches[0].children]; pending.length > 0;) {
    const branch = pending.splice(-1)[0];
    if (shown.matches(branch.name)) matched += branch.total;
    else pending.push(...branch.children);
  }
  return formatShare(matched, shown.branches[0].total);
}

/**
 * The frames that are wide enough to see, from `zoom` down.
 * @param {Branch} zoom
 * @param {number} width
 */
function layOutFlame(zoom, width) {
  const mostLevels = 400;
  const frames = [{branch: zoom, x: 0, width, level: 0}];
  for (const {branch, x, level} of frames) {
    let left = x;
    for (const child of level < mostLevels ? branch.children : []) {
      const own = (width * child.total) / zoom.total;
      if (own >= 0.5) frames.push({branch: child, x: left, width: own, level: level + 1});
      left += own;
    }
  }
  return frames;
}

/** @param {Shown} shown */
function flameView(shown) {
  const rowHeight = 20;
  const root = shown.branches[0];
  const canvas = element("canvas", {id: "flame", tabIndex: 0});
  canvas.setAttribute("aria-label", "Flame graph");
  const status = hint("");
  status.setAttribute("role", "status");
  let zoom = root;
  let cursor = root;
  let frames = layOutFlame(root, 0);

  const draw = () => {
    frames = layOutFlame(zoom, canvas.clientWidth);
    const context = prepareCanvas(canvas, (frames[frames.length - 1].level + 1) * rowHeight);
    const [ink, accent] = [themeColour("--frame-ink"), themeColour("--ink")];
    const letter = context.measureText("m").width;
    for (const {branch, x, width, level} of frames) {
      context.fillStyle = frameColour(branch, shown);
      context.fillRect(x, level * rowHeight, Math.max(width - 1, 0.5), rowHeight - 1);
      context.strokeStyle = accent;
      if (branch === cursor && branch !== zoom) context.strokeRect(x + 1, level * rowHeight + 1, width - 3, rowHeight - 3);
      const room = Math.floor((width - 8) / letter);
      context.fillStyle = ink;
      if (room > 2) context.fillText(branch.name.length > room ? branch.name.slice(0, room - 1) + "…" : branch.name, x + 4, (level + 0.5) * rowHeight);
    }
    status.textContent = describeFrame(cursor, root) + (shown.searching ? `; ${matchedShare(shown)} matches the search` : "");
  };
  const frameAt = (/** @type {MouseEvent} */ event) => frames.filter(({x, width, level}) =>
    level === Math.floor(event.offsetY / rowHeight) && event.offsetX >= x && event.offsetX < x + width).map(({branch}) => branch)[0];
  canvas.onmousemove = (event) => {
    status.textContent = describeFrame(frameAt(event) || cursor, root);
  };
  canvas.onclick = (event) => {
    const branch = frameAt(event);
    cursor = zoom = (branch === zoom ? zoom.parent : branch) || root;
    draw();
  };
  canvas.onkeydown = (event) => {
    const siblings = cursor.parent && cursor !== zoom ? cursor.parent.children : [];
    const at = siblings.indexOf(cursor);
    /** @type {Record<string, Branch?>} */
    const moves = {ArrowUp: cursor.parent, ArrowDown: cursor.children[0], ArrowLeft: siblings[at - 1],
      ArrowRight: siblings[at + 1], Enter: cursor, Escape: root};
    if (!(event.key in moves)) return;
    event.preventDefault();
    cursor = moves[event.key] || cursor;
    if (event.key === "Enter" || cursor.depth < zoom.depth) zoom = cursor;
    draw();
  };
  queueMicrotask(draw);  // once the canvas is in the page and has a width
  const help = "Click or Enter zooms in; the top frame or Escape zooms out; arrow keys move.";
  return element("div", {}, status, canvas,
    hint(data.change ? `Widths are the new side's. Red frames gained self time and blue ones lost it. ${help}` : help));
}
