// The recorded run, what the viewer has chosen, and small tools that every part of the page uses.

const VESSEL_COLOURS = ["#4cc9ff", "#ff7ac8", "#b5e655", "#b49bff", "#5cf0d0", "#ffe066"];
const REJECTIONS = {
  water: ["#5f7f9f", "water, foam or spray"],
  hull: ["#c792ea", "own hull"],
  fitting: ["#f0a0ff", "taken for own fittings"],
  range: ["#9a9a70", "past lidar.max_range_m"],
  weather: ["#7fdbca", "fog or rain"],
  unclustered: ["#d6a35c", "overhead, or in no cluster"],
};
const className = (obstacle) => obstacle.class.replace("_", " ");
const byId = (id) => document.getElementById(id);
const rootStyle = getComputedStyle(document.documentElement);
const theme = (name) => rootStyle.getPropertyValue(`--${name}`);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

function quantile(values, share) {
  return Float64Array.from(values).sort()[Math.floor((values.length - 1) * share)];
}

/** The greatest of 1, 2 or 5 times a power of ten that is at most `limit`. */
function roundStep(limit) {
  const power = 10 ** Math.floor(Math.log10(limit));
  return power * ([5, 2].find((factor) => factor * power <= limit) ?? 1);
}

/** Strings become text nodes, so no name or reason is ever read as markup. */
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

/** Clears a canvas and returns its context, in CSS pixels, with its size. */
function surface(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(pen, { font: "11px system-ui, sans-serif", lineJoin: "round", textBaseline: "middle" });
  return { pen, width, height };
}

function trace(pen, points) {
  pen.beginPath();
  for (const [x, y] of points) pen.lineTo(x, y);
}

function stroke(pen, points, colour, width = 1, dashes = []) {
  trace(pen, points);
  Object.assign(pen, { strokeStyle: colour, lineWidth: width });
  pen.setLineDash(dashes);
  pen.stroke();
  pen.setLineDash([]);
}

function fill(pen, points, colour, opacity = 1) {
  trace(pen, points);
  Object.assign(pen, { fillStyle: colour, globalAlpha: opacity });
  pen.fill();
  pen.globalAlpha = 1;
}

function write(pen, text, [x, y], colour, textAlign = "left") {
  Object.assign(pen, { fillStyle: colour, textAlign });
  pen.fillText(text, x, y);
}

/** Calls `visit(x, y, solid)` for each point of a cloud, in its vessel's level frame. */
function eachDot(cloud, visit) {
  if (!cloud) return;
  cloud.values ??= new Int16Array(Uint8Array.from(atob(cloud.rows), (byte) => byte.charCodeAt(0)).buffer);
  const { values, unit_m: unit } = cloud;
  for (let i = 0; i < values.length; i += 2) visit(values[i] * unit, values[i + 1] * unit, values[i] & 1);
}

function loadRun() {
  const loaded = JSON.parse(byId("data").textContent);
  const scans = loaded.vessels.flatMap((vessel) => vessel.scans);
  loaded.vessels.forEach((vessel, index) => {
    const pauses = vessel.scans.slice(1).map((scan, i) => scan.start_s - vessel.scans[i].end_s);
    vessel.colour = VESSEL_COLOURS[index % VESSEL_COLOURS.length];
    vessel.period = quantile(pauses, 0.5) ?? 0.1;
    // A silent LiDAR gives few lines, and the vessel stays blind between them.
    vessel.scans.forEach((scan, i) => {
      const next = vessel.scans[i + 1];
      if (next && scan.line.status === "blind") scan.end_s = Math.max(scan.end_s, next.start_s - vessel.period);
    });
  });
  const start = Math.min(...scans.map((scan) => scan.start_s));
  return { ...loaded, scans, start, end: Math.max(...scans.map((scan) => scan.end_s)) };
}

/** The scan that stands for a vessel at a time; none where it gave no result. */
function scanAt(vessel, time) {
  const scan = vessel.scans.findLast((each) => each.start_s <= time + 1e-6) ?? vessel.scans[0];
  return time >= scan.start_s - vessel.period && time <= scan.end_s + 2.5 * vessel.period ? scan : undefined;
}

const statusOf = (scan) => scan?.line.status ?? "silent";

const run = loadRun();
const state = { time: 0, view: "after", vessel: run.vessels[0], playing: false, zoom: 1, pan: [0, 0] };
