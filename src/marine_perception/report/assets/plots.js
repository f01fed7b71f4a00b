// Plots over the run's time: status, the correction, and time per stage.

const STAGE_COLOURS = ["#3d6fb4", "#3f9fc4", "#4dbfa5", "#9bcf6b", "#e3d060", "#e8a15a", "#d9707a", "#a985d1", "#8a94a3"];
const MARGIN = { left: 34, right: 8, top: 10, bottom: 20 };
const STATUS_ROW_PX = 6;
const duration = () => Math.max(run.end - run.start, 0.1);
const progress = (time) => (time - run.start) / duration();

function drawStatuses() {
  const canvas = byId("statuses");
  canvas.style.height = `${run.vessels.length * STATUS_ROW_PX}px`;
  const { pen, width } = surface(canvas);
  for (const status of ["ok", "degraded", "blind"]) {
    pen.fillStyle = theme(status);
    run.vessels.forEach((vessel, row) => {
      for (const scan of vessel.scans.filter((each) => each.line.status === status)) {
        const [left, right] = [scan.start_s, scan.end_s + vessel.period].map((time) => progress(time) * width);
        const start = Math.min(Math.floor(left), width - 2);
        pen.fillRect(start, row * STATUS_ROW_PX, Math.ceil(right - left) + 1, STATUS_ROW_PX - 2);
      }
    });
  }
}

/** Draws axes and the time cursor; returns the pen and a function from time and value to pixels. */
function drawAxes(canvas, low, high) {
  const { pen, width, height } = surface(canvas);
  const at = (time, value) => [
    MARGIN.left + progress(time) * (width - MARGIN.left - MARGIN.right),
    MARGIN.top + ((high - value) / (high - low)) * (height - MARGIN.top - MARGIN.bottom),
  ];
  const [step, tick] = [roundStep((high - low) / 2.2), roundStep(duration() / 2.2)];
  for (let k = Math.ceil(low / step); k * step <= high; k++) {
    const [left, y] = at(run.start, k * step);
    stroke(pen, [[left, y], [width - MARGIN.right, y]], k ? theme("line") : theme("silent"));
    write(pen, +(k * step).toPrecision(3), [left - 6, y], theme("muted"), "right");
  }
  for (let k = 0; k * tick < 0.96 * duration(); k++) {
    const [x] = at(run.start + k * tick, low);
    write(pen, `${+(k * tick).toPrecision(3)} s`, [x, height - 8], theme("muted"), "center");
  }
  stroke(pen, [at(state.time, low), at(state.time, high)], theme("text"));
  return { pen, at };
}

function drawNothing(canvas, why) {
  const { pen, width, height } = surface(canvas);
  write(pen, why, [width / 2, height / 2], theme("muted"), "center");
}

function drawCorrection(canvas, axis) {
  const sizes = run.scans.filter((scan) => scan.correction_deg).map((scan) => Math.abs(scan.correction_deg[axis]));
  if (!sizes.length) return drawNothing(canvas, "No pose to correct");
  const limit = 1.05 * Math.max(0.5, ...sizes);
  const { pen, at } = drawAxes(canvas, -limit, limit);
  for (const vessel of run.vessels) {
    const stretches = [[]];
    for (const scan of vessel.scans) {
      if (scan.correction_deg) stretches.at(-1).push(at(scan.start_s, scan.correction_deg[axis]));
      else stretches.push([]);
    }
    for (const stretch of stretches) stroke(pen, stretch, vessel.colour, 1.3);
  }
}

const stagesOf = (vessel) => Object.keys(vessel.scans[0].stage_ms);
const totalMs = (scan) => Object.values(scan.stage_ms).reduce((sum, spent) => sum + spent, 0);
const stageColour = (index) => STAGE_COLOURS[index % STAGE_COLOURS.length];

/** Stacked steps. The scale leaves out the slowest scans, as the first also loads compiled code. */
function drawStages() {
  const [canvas, { scans, period }] = [byId("stages"), state.vessel];
  if (!stagesOf(state.vessel).length) return drawNothing(canvas, "Stage times were not recorded");
  const high = Math.max(1.3 * quantile(scans.map(totalMs), 0.95), 0.1);
  const { pen, at } = drawAxes(canvas, 0, high);
  const ends = scans.map((scan) => Math.min(scan.end_s + period, run.start + duration()));
  const edge = (levels) =>
    levels.flatMap((level, i) => [scans[i].start_s, ends[i]].map((time) => at(time, Math.min(level, high))));
  let lower = scans.map(() => 0);
  stagesOf(state.vessel).forEach((stage, index) => {
    const upper = scans.map((scan, i) => lower[i] + (scan.stage_ms[stage] ?? 0));
    fill(pen, [...edge(upper), ...edge(lower).reverse()], stageColour(index), 0.9);
    lower = upper;
  });
  stroke(pen, [at(state.time, 0), at(state.time, high)], theme("text"));
}

function drawStageKey() {
  const { name, scans } = state.vessel;
  const median = (measure) => quantile(scans.map(measure), 0.5).toFixed(2);
  const items = stagesOf(state.vessel).map((stage, index) => {
    const item = element("li", "", stage, element("span", "", median((scan) => scan.stage_ms[stage] ?? 0)));
    item.style.setProperty("--colour", stageColour(index));
    return item;
  });
  byId("stage-key").replaceChildren(...items);
  byId("timing-title").textContent = `Wall time per stage, ms${items.length ? ` · median ${median(totalMs)}` : ""} · ${name}`;
}

function drawPlots() {
  drawStatuses();
  document.querySelectorAll(".correction").forEach(drawCorrection);
  drawStages();
  drawStageKey();
}

function wirePlots() {
  for (const canvas of document.querySelectorAll("figure canvas")) {
    canvas.onclick = ({ offsetX }) => {
      seek(run.start + (duration() * (offsetX - MARGIN.left)) / (canvas.clientWidth - MARGIN.left - MARGIN.right));
    };
  }
}
