// Painting nodes and arcs on a canvas. Text only ever reaches fillText, so it cannot be markup.

const FONT = "Arial, Helvetica, 'Liberation Sans', sans-serif";
const ACCENT = "#2b83d6";
const FADED = 0.22;

function trace(ctx, points) {
  ctx.beginPath();
  for (const [x, y] of points) ctx.lineTo(x, y);
}

// The canvas is transparent, so erasing shows the page's background whatever the theme.
function erase(ctx) {
  ctx.save();
  ctx.globalCompositeOperation = "destination-out";
  ctx.globalAlpha = 1;
  ctx.fill();
  ctx.restore();
}

function paintLines(ctx, lines, [x, y], size, lineHeight, room) {
  ctx.font = `${size}px ${FONT}`;
  ctx.textAlign = "center";
  lines.forEach((line, row) => {
    const middle = y + (row - (lines.length - 1) / 2) * lineHeight;
    ctx.fillText(line, x, middle + 0.35 * size, room);
  });
}

function paintTag(ctx, text, [x, y], [width, height], colour, framed) {
  ctx.beginPath();
  ctx.roundRect(x - width / 2, y - height / 2, width, height, 4);
  erase(ctx);
  ctx.fillStyle = ctx.strokeStyle = colour;
  ctx.lineWidth = 1;
  if (framed) ctx.stroke();
  paintLines(ctx, text.split("\n"), [x, y], 12, 14, width - 2);
}

function paintNode(ctx, node, [x, y], theme, { selected, hover, dimmed } = {}) {
  const alpha = node.faded ? 1.5 * FADED : dimmed ? 0.4 : 1;
  ctx.save();
  ctx.translate(x, y);
  ctx.lineJoin = "round";
  trace(ctx, node.outline);
  ctx.closePath();
  ctx.fillStyle = ctx.strokeStyle = node.colour;
  if (selected) {
    ctx.globalAlpha = 0.3;
    ctx.lineWidth = 12;
    ctx.stroke();
  }
  erase(ctx);
  ctx.globalAlpha = alpha * (theme.dark ? 0.26 : 0.16) * (hover || selected ? 1.6 : 1);
  ctx.fill();
  ctx.globalAlpha = alpha;
  ctx.lineWidth = selected || node.badge || node.bold ? 3 : 1.6;
  ctx.stroke();
  ctx.fillStyle = theme.text;
  if (node.lines) paintLines(ctx, node.lines, [0, 0], 15, 18, node.extent[0] - 16);
  if (node.badge) {
    const offset = [node.at[0] - node.x, node.at[1] - node.y];
    paintTag(ctx, node.badge, offset, node.tag, theme.text, true);
  }
  ctx.restore();
}

function paintArc(ctx, arc, path, theme, { selected, hover, alpha = 1 } = {}) {
  ctx.save();
  ctx.lineJoin = "round";
  if (selected || hover) {
    trace(ctx, path);
    Object.assign(ctx, { strokeStyle: ACCENT, lineWidth: arc.width + 9, lineCap: "round" });
    ctx.globalAlpha = selected ? 0.4 : 0.2;
    ctx.stroke();
  }
  ctx.globalAlpha = hover || selected ? 1 : alpha;
  ctx.fillStyle = ctx.strokeStyle = arc.colour ?? theme.arc;
  ctx.lineWidth = arc.width;
  ctx.lineCap = "butt";
  const line = withoutEnd(path, arc.head);
  const [[tipX, tipY], [x, y]] = [path.at(-1), line.at(-1)];
  ctx.setLineDash(arc.dashed ? [8, 5] : arc.dotted ? [arc.width, 1.4 * arc.width] : []);
  trace(ctx, line.reverse());
  ctx.stroke();
  const [sideX, sideY] = [0.4 * (tipY - y), 0.4 * (x - tipX)];
  trace(ctx, [[tipX, tipY], [x + sideX, y + sideY], [x - sideX, y - sideY]]);
  ctx.fill();
  if (arc.marked) {
    ctx.beginPath();
    ctx.arc(...withoutEnd([...path].reverse(), 9).at(-1), 3.5 + arc.width / 2, 0, 2 * Math.PI);
    ctx.fill();
  }
  ctx.restore();
}

function withoutEnd(path, length) {
  const kept = [...path];
  while (kept.length > 1 && length > 0) {
    const [[x, y], [fromX, fromY]] = [kept.pop(), kept.at(-1)];
    const step = Math.hypot(x - fromX, y - fromY);
    const share = length / step;
    if (share < 1) kept.push([x + share * (fromX - x), y + share * (fromY - y)]);
    length -= step;
  }
  return kept;
}

function distanceToPath(path, x, y) {
  const distances = path.slice(1).map(([toX, toY], at) => {
    const [fromX, fromY] = path[at];
    const [dx, dy] = [toX - fromX, toY - fromY];
    const along = ((x - fromX) * dx + (y - fromY) * dy) / (dx * dx + dy * dy || 1);
    const share = Math.max(0, Math.min(1, along));
    return Math.hypot(fromX + share * dx - x, fromY + share * dy - y);
  });
  return Math.min(...distances);
}

const covers = (box, [x, y], margin) =>
  Math.abs(x - box.x) < box.size[0] / 2 + margin && Math.abs(y - box.y) < box.size[1] / 2 + margin;

// The gentlest bow between two nodes that crosses the fewest others. It stands in for Graphviz's
// route while a node is dragged, and in the offline page, which has no Graphviz.
function bow(from, to, others) {
  const [dx, dy] = [to.x - from.x, to.y - from.y];
  const length = Math.hypot(dx, dy) || 1;
  const steps = Math.max(40, Math.ceil(length / 4));
  let best = { crossed: Infinity };
  for (let attempt = 0; attempt < 25 && best.crossed; attempt++) {
    const bend = (Math.ceil(attempt / 2) * (attempt % 2 ? 18 : -18)) / length;
    const path = Array.from({ length: steps + 1 }, (_, step) => {
      const t = step / steps;
      const aside = 4 * t * (1 - t) * bend;
      return [from.x + t * dx - aside * dy, from.y + t * dy + aside * dx];
    }).filter((point) => !covers(from, point, -1) && !covers(to, point, 0));
    const crossed = others.filter((box) => path.some((point) => covers(box, point, 4))).length;
    if (crossed < best.crossed) best = { crossed, path };
  }
  return best.path.length > 1 ? best.path : [[from.x, from.y], [to.x, to.y]];
}
