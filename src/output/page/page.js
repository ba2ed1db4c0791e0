// Puts the page together.

function setUpPage() {
  /** @type {[string, (shown: Shown) => HTMLElement][]} */
  const views = data.change
    ? [["Changes", fixedTables], ["Flame graph", flameView]]
    : [["Flame graph", flameView], ["Flat", flatView], ["Top-down", topDownView], ["Bottom-up", bottomUpView], ["Source", sourceView]];
  if (!data.change && data.tables.length > 0) views.push(["Tables", fixedTables]);
  const search = /** @type {HTMLInputElement} */ (byId("search"));
  let current = 0;
  let weights = selfWeights(null);
  let branches = topDown(weights);

  const tabs = views.map(([name], index) => element("button", {onclick: () => show(index)}, name));
  const show = (index = current) => {
    current = index;
    tabs.forEach((tab, i) => {
      tab.setAttribute("role", "tab");
      tab.setAttribute("aria-selected", String(i === index));
      tab.tabIndex = i === index ? 0 : -1;
    });
    const wanted = search.value.trim().toLowerCase();
    const matches = (/** @type {string} */ name) => name.toLowerCase().includes(wanted);
    byId("view").replaceChildren(views[index][1]({branches, weights, matches, searching: wanted !== ""}));
  };
  byId("tabs").append(...tabs);
  byId("tabs").onkeydown = (event) => {
    const move = {ArrowLeft: tabs.length - 1, ArrowRight: 1}[event.key];
    if (move === undefined) return;
    show((current + move) % tabs.length);
    tabs[current].focus();
  };
  search.oninput = () => show();
  document.onkeydown = (event) => {
    if (event.key !== "/" || event.target === search) return;
    event.preventDefault();
    search.focus();
  };

  byId("timeline-section").hidden = !data.timeline;
  const drawTimeline = data.timeline && setUpTimeline(data.timeline, (range) => {
    weights = selfWeights(range);
    branches = topDown(weights);
    show();
  });
  const redraw = () => {
    if (drawTimeline) drawTimeline();
    show();
  };
  const {dataset} = document.documentElement;
  dataset.theme = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  byId("theme").onclick = () => {
    dataset.theme = dataset.theme === "dark" ? "light" : "dark";
    redraw();
  };
  window.onresize = redraw;
  document.title = byId("title").textContent = data.title;
  byId("summary").append(...data.summary.filter(([label]) => label !== "Command" && label !== "Result")
    .flatMap(([label, text]) => [element("dt", {}, label), element("dd", {}, text)]));
  redraw();
}

setUpPage();
