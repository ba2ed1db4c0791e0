// The timeline of ranks, on which a range is selected.

/**
 * @param {TimelineData} timeline
 * @param {(range: number[]?) => void} onSelect first and last interval, or null for all
 * @returns {() => void} draws it again
 */
function setUpTimeline(timeline, onSelect) {
  const canvas = /** @type {HTMLCanvasElement} */ (byId("timeline"));
  const count = timeline.weights.length;
  const [margin, axis] = [110, 18];
  const laneHeight = Math.min(16, 260 / timeline.lanes.length);
  const height = laneHeight * timeline.lanes.length;
  const step = () => (canvas.clientWidth - margin) / count;
  /** @type {number[]?} */
  let range = null;
  let anchor = 0;

  const draw = () => {
    const context = prepareCanvas(canvas, height + axis);
    const width = step();
    const faint = themeColour("--faint");
    timeline.lanes.forEach(({label, cells}, lane) => {
      for (let first = 0, end = 1; first < count; first = end++) {
        while (cells[end] === cells[first]) end++;
        if (cells[first] === " ") continue;
        context.fillStyle = activities[Number(cells[first])][1];
        context.fillRect(margin + first * width, lane * laneHeight, (end - first) * width, laneHeight > 6 ? laneHeight - 1 : Math.max(laneHeight, 1));
      }
      context.fillStyle = faint;
      if (lane % Math.ceil(14 / laneHeight) === 0) context.fillText(label, 0, lane * laneHeight + 8, margin - 4);
    });
    for (let tick = 0; tick < count; tick += count / 5) {
      context.fillText(formatTime(tick * timeline.interval), margin + tick * width, height + axis / 2);
    }
    byId("range").textContent = range
      ? `${formatTime(range[0] * timeline.interval)} to ${formatTime((range[1] + 1) * timeline.interval)}`
      : "Drag, or use the arrow keys, to select a range";
    byId("whole-run").hidden = !range;
    if (!range) return;
    context.globalAlpha = 0.7;
    context.fillStyle = themeColour("--page");
    context.fillRect(margin, 0, range[0] * width, height);
    context.fillRect(margin + (range[1] + 1) * width, 0, canvas.clientWidth, height);
  };
  const select = (/** @type {number[]?} */ ends) => {
    range = ends && ends.map((end) => Math.max(0, Math.min(end, count - 1))).sort((a, b) => a - b);
    draw();
  };
  const at = (/** @type {PointerEvent} */ event) => Math.floor((event.offsetX - margin) / step());

  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    anchor = at(event);
    select(null);
  };
  canvas.onpointermove = (event) => {
    if (canvas.hasPointerCapture(event.pointerId)) select([anchor, at(event)]);
  };
  canvas.onpointerup = () => onSelect(range);
  canvas.onkeydown = (event) => {
    const move = {ArrowLeft: -1, ArrowRight: 1, Escape: 0}[event.key];
    if (move === undefined) return;
    event.preventDefault();
    if (move === 0) select(null);
    else select(range ? [range[0] + (event.shiftKey ? 0 : move), range[1] + move] : [0, count / 10 - 1]);
    onSelect(range);
  };
  byId("whole-run").onclick = () => {
    select(null);
    onSelect(null);
    canvas.focus();
  };
  byId("legend").append(...activities.flatMap(([name, colour], index) => {
    const swatch = element("i", {});
    swatch.style.background = colour;
    return timeline.lanes.some((lane) => lane.cells.includes(String(index))) ? [element("span", {}, swatch, name)] : [];
  }));
  return draw;
}
