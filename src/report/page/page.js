// Fills the page from its data. All of that is untrusted, so it only ever becomes text nodes.

const byId = id => document.getElementById(id);
const count = number => number.toLocaleString("en");
const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(child => child !== null));
  return node;
}

function fillTable(table, titles, rows) {
  const row = (tag, cells) => element("tr", {}, ...cells.map(cell => element(tag, {}, cell)));
  table.append(row("th", titles), ...rows.map(cells => row("td", cells)));
  return table;
}

function showTotals(report) {
  byId("command").textContent = report.command;
  document.title = `symfuzz: ${plural(report.bugs.length, "bug")} in ${report.command}`;
  const totals = {
    bugs: count(report.bugs.length), "crash sites": count(report.sites.length),
    runs: count(report.runs), seconds: count(Math.round(report.seconds)),
    coverage: report.coverage && count(report.coverage),
    strategy: report.strategy, executor: report.executor,
  };
  for (const [name, value] of Object.entries(totals))
    if (value) byId("totals").append(element("div", {}, element("dt", {}, name), element("dd", {}, value)));
  for (const state of ["missing", "unfinished"])
    if (report[`${state}_shards`].length)
      warn(`These shards are ${state}: ${report[`${state}_shards`].slice(0, 200).join(", ")}.`);
}

function warn(text) {
  byId("warnings").hidden = false;
  byId("warnings").append(text + " ");
}

function frameText(frame) {
  const name = frame.function || `${frame.module}+0x${hex(frame.offset, 1)}`;
  return frame.file ? `${name} (${frame.file.split("/").pop()}:${frame.line})` : name;
}

function commandBox(command) {
  const text = element("pre", {}, command), button = element("button", {}, "Copy");
  button.addEventListener("click", async () => {
    getSelection().selectAllChildren(text);
    try {
      await navigator.clipboard.writeText(command);
      button.textContent = "Copied";
    } catch {
      button.textContent = "Selected";
    }
  });
  return element("div", {className: "command"}, text, button);
}

function changesTable(finding) {
  const byte = value => `${hex(value, 2)} ${value > 32 && value < 127 ? String.fromCharCode(value) : "·"}`;
  return fillTable(element("table", {className: "bytes"}), ["offset", "seed", "input"],
    finding.changes.map(({offset, from, to}) => [`0x${hex(offset, 1)}`, byte(from), byte(to)]));
}

function findingBody(finding) {
  const part = (title, content) => content ? [element("h4", {}, title), content] : [];
  const text = lines => lines && element("pre", {}, lines);
  const stack = finding.frames.map((frame, depth) =>
    `#${depth} ${frame.module}+0x${hex(frame.offset, 1)}` +
    (frame.function ? ` in ${frame.function}` : "") + (frame.file ? ` at ${frame.file}:${frame.line}` : ""));
  const size = finding.flipped_bits === null
    ? `is ${plural(finding.size, "byte")} long` : `is ${plural(finding.flipped_bits, "bit")} from`;
  return element("div", {},
    element("p", {className: "note"},
      `Reproduced in ${finding.reproduced.crashes} of ${finding.reproduced.tries} fresh runs. The input ${size}` +
      `${finding.flipped_bits === null ? ", and was made from" : ""} ${finding.source}.`),
    ...part("To reproduce, in the campaign folder", commandBox(finding.reproduce)),
    ...part(finding.signal || "Detail", text([finding.detail, finding.instruction].filter(Boolean).join("\n"))),
    ...part("Stack", text(stack.join("\n"))),
    ...part("Changed bytes", finding.changes.length && changesTable(finding)),
    ...part("The program's last output", text(finding.output)));
}

// The body is made on first opening, which keeps a thousand bugs quick.
function findingBox(finding) {
  const box = element("details", {id: `bug-${finding.id}`}, element("summary", {},
    element("strong", {}, finding.kind),
    element("span", {}, finding.frames.slice(0, 2).map(frameText).join(" ‹ ") || finding.site),
    element("code", {className: "note"}, finding.id),
    element("span", {className: "note"}, plural(finding.hits, "hit") + (finding.known ? ", known" : ""))));
  box.addEventListener("toggle", () => box.append(findingBody(finding)), {once: true});
  box.dataset.words = [finding.kind, finding.id, finding.site, ...finding.frames.map(frameText)].join(" ").toLowerCase();
  return box;
}

function filterBugs() {
  const words = byId("filter").value.toLowerCase().split(/\s+/);
  let shown = 0;
  for (const site of byId("bugs").children) {
    const before = shown;
    for (const box of site.querySelectorAll("details")) {
      box.hidden = !words.every(word => box.dataset.words.includes(word));
      shown += !box.hidden;
    }
    site.hidden = shown === before;
  }
  byId("nothing").textContent = shown ? "" : byId("bugs").children.length ? "No bug matches." : "No bug was found.";
}

function showFindings(report) {
  const bugs = new Map(report.bugs.map(bug => [bug.id, bug]));
  for (const {site, bugs: ids} of report.sites)
    byId("bugs").append(element("div", {},
      ids.length > 1 ? element("h3", {}, `${ids.length} ways to one site, ${site}`) : null,
      ...ids.map(id => findingBox(bugs.get(id)))));
  const others = [...report.hangs, ...report.out_of_memory];
  byId("others").append(...others.map(findingBox));
  byId("others-title").hidden = !others.length;
  byId("filter").addEventListener("input", filterBugs);
  filterBugs();
  byId("findings").hidden = false;
}

function showProgress(report) {
  const add = (title, points, options) => {
    if (!points.length) return;
    byId("plots").append(element("figure", {}, element("figcaption", {}, title), plot(title, points, options)));
    byId("progress").hidden = false;
  };
  const end = report.longest_seconds || 1e-3, mark = report.seeds.find(seed => seed.mean_dependence)?.ratio;
  if (report.points) {
    add("Bugs against ratio", report.points.map(point => [point.ratio, point.bugs]), {mark});
  } else if (report.strategy !== "triage") {
    const times = report.bugs.map(bug => bug.found_after).sort((a, b) => a - b);
    add("Bugs against time", times.map((time, index) => [time, index + 1]), {end});
    add("Coverage against time", report.timeline, {end});
    add("Finds a second against ratio",
      report.ratios.filter(rung => rung.seconds).sort((a, b) => a.ratio - b.ratio)
        .map(rung => [rung.ratio, (rung.inputs + rung.bugs) / rung.seconds]), {mark});
  }
  if (report.stages.length)
    fillTable(byId("stages"), ["stage", "runs", "seconds", "new inputs", "bugs"], report.stages.map(stage =>
      [stage.name, count(stage.runs), stage.seconds.toFixed(1), count(stage.inputs), count(stage.bugs)]));
}

function showMaps(maps) {
  byId("dependence").hidden = false;
  const view = new HexView(), chooser = byId("seed");
  chooser.append(...maps.map(map => element("option", {}, map.name)));
  const show = () => {
    const map = maps[chooser.selectedIndex];
    byId("ratio").textContent =
      `The mean dependence is ${brief(map.mean_dependence)}, so the ratio is ${brief(map.ratio)}: ${plural(map.flips, "flip")}.`;
    view.show(map);
  };
  chooser.addEventListener("change", show);
  byId("offset").addEventListener("change", ({target}) => {
    if (!Number.isInteger(Number(target.value))) return;
    view.choose(Number(target.value));
    view.box.focus();
  });
  show();
}

const data = JSON.parse(byId("data").textContent);
if (data.report) {
  showTotals(data.report);
  showFindings(data.report);
  showProgress(data.report);
}
if (data.maps.length) showMaps(data.maps);
if (data.maps_left_out) warn(`The maps of ${plural(data.maps_left_out, "seed")} are too large for this page.`);
