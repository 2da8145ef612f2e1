// Small line plots.

function shape(tag, attributes, text = "") {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return node;
}

function brief(number) {
  return Number(number.toPrecision(3)).toLocaleString("en", {maximumFractionDigits: 9});
}

// `points` are [x, y], ascending. Against time (`end` is given) the line is a staircase from the
// origin. Otherwise x is a ratio, on a logarithmic scale, and `mark` is one to point out.
function plot(title, points, {end, mark}) {
  const [left, right, top, bottom] = [50, 305, 14, 150];
  const place = end ? x => x : Math.log;
  const xs = points.map(point => point[0]).concat(mark || []);
  const low = end ? 0 : Math.min(...xs), high = Math.max(end || 0, ...xs);
  const most = Math.max(...points.map(point => point[1])) || 1;
  const span = place(high) - place(low) || 1;
  const across = x => left + (place(x) - place(low)) / span * (right - left);
  const up = y => bottom - y / most * (bottom - top);

  const path = end
    ? `M${left} ${bottom}${points.map(([x, y]) => `H${across(x)}V${up(y)}`).join("")}H${right}`
    : "M" + points.map(([x, y]) => `${across(x)} ${up(y)}`).join("L");
  const unit = end ? " s" : "";
  const label = (x, y, anchor, text) => shape("text", {x, y, "text-anchor": anchor}, text);
  const svg = shape("svg", {viewBox: "0 0 320 172", role: "img", "aria-label": title});
  svg.append(
    shape("path", {class: "axis", d: `M${left} ${top}V${bottom}H${right}`}),
    shape("path", {class: "curve", d: path}),
    label(left - 5, top + 4, "end", brief(most)),
    label(left - 5, bottom, "end", "0"),
    label(left, bottom + 16, "start", brief(low) + unit),
    label(right, bottom + 16, "end", brief(high) + unit));
  for (const [x, y] of end ? [] : points)
    svg.append(shape("circle", {class: "dot", cx: across(x), cy: up(y), r: 2.5}));
  if (mark)
    svg.append(
      shape("path", {class: "mark", d: `M${across(mark)} ${top}V${bottom}`}),
      label(Math.min(Math.max(across(mark), 95), 270), top - 4, "middle", `analysed: ${brief(mark)}`));
  return svg;
}
