// Which views are on show, where they look, and panning and zooming them.

const VIEW_NAMES = { before: "Before correction", after: "After correction" };
const SMALLEST_VIEW_M = 40;
const BOW_UP = [0, 0, Math.PI / 2];

/** Vessels with a pose share a map. One without has a view to itself, since nothing says where it lies. */
function currentPanes() {
  const fleet = run.vessels.map((vessel) => ({ vessel, scan: scanAt(vessel, state.time) }));
  const placed = fleet.filter(({ scan }) => scan?.places.after);
  const unplaced = fleet.filter(({ scan }) => scan && !scan.places.after);
  const views = placed.length || !unplaced.length ? (state.view === "both" ? ["before", "after"] : [state.view]) : [];
  const maps = views.map((view) => ({
    view,
    mapped: true,
    caption: VIEW_NAMES[view],
    members: placed.map((member) => ({ ...member, place: member.scan.places[view] })),
    warnings: fleet.filter((member) => !unplaced.includes(member)),
  }));
  const singles = unplaced.map((member) => ({
    view: "after",
    mapped: false,
    caption: `${member.vessel.name}: its own frame, no pose`,
    members: [{ ...member, place: BOW_UP }],
    warnings: [member],
  }));
  return [...maps, ...singles];
}

/** The centre and half-size of a box round all of `kept` and nearly all of `most`. */
function boundsOf(kept, most = []) {
  const ends = [0, 1].map((axis) => {
    const values = most.map((point) => point[axis]);
    const held = [...kept.map((point) => point[axis]), ...(most.length ? [0.04, 0.96] : []).map((q) => quantile(values, q))];
    return [Math.min(...held), Math.max(...held)];
  });
  return {
    centre: ends.map(([low, high]) => (low + high) / 2),
    half: ends.map(([low, high]) => Math.max(0.58 * (high - low), SMALLEST_VIEW_M / 2)),
  };
}

/** Bounds for what was seen: from on board, bow up; and on the map, unless the run covers far more ground. */
function frameRun() {
  const sample = run.scans.filter((_, i) => i % Math.ceil(run.scans.length / 60) === 0);
  const seen = (scan, place) => scan.line.obstacles.map(({ x, y }) => frameAt(place)(x, y));
  const aboard = boundsOf([BOW_UP], sample.flatMap((scan) => seen(scan, BOW_UP)));
  const placed = sample.filter((scan) => scan.places.after);
  const map = boundsOf(placed.map((scan) => scan.places.after), placed.flatMap((scan) => seen(scan, scan.places.after)));
  const reach = Math.max(...aboard.half);
  return { aboard, reach, map: placed.length && Math.max(...map.half) < 1.6 * reach ? map : undefined };
}

const framing = frameRun();

/** What a pane takes in. Both views of a map get the same; on a long passage it follows the fleet. */
function aim({ mapped, members }) {
  if (!mapped || !members.length) return framing.aboard;
  if (framing.map) return framing.map;
  const { centre, half } = boundsOf(members.map(({ scan }) => scan.places.after));
  return { centre, half: half.map((metres) => Math.max(framing.reach, metres)) };
}

function warning({ vessel, scan }) {
  const words = { blind: "is blind: this is not clear water", degraded: "is degraded", silent: "has no result now" };
  const status = statusOf(scan);
  return status in words ? [element("p", `warning ${status}`, `${vessel.name} ${words[status]}`)] : [];
}

function drawPanes() {
  const [panes, holder] = [currentPanes(), byId("panes")];
  while (holder.children.length > panes.length) holder.lastChild.remove();
  while (holder.children.length < panes.length) {
    holder.append(element("div", "pane", element("canvas", ""), element("div", "overlay")));
  }
  panes.forEach((pane, index) => {
    const [canvas, overlay] = holder.children[index].children;
    overlay.replaceChildren(element("p", "caption", pane.caption), ...pane.warnings.flatMap(warning));
    drawMap(canvas, pane, aim(pane));
  });
}

/** Zooms, keeping still the point that lies `about` pixels from a pane's centre. */
function zoomBy(factor, about = [0, 0]) {
  const zoom = clamp(state.zoom * factor, 0.02, 200);
  update({ zoom, pan: state.pan.map((pan, axis) => about[axis] + ((pan - about[axis]) * zoom) / state.zoom) });
}

function wirePanes() {
  const holder = byId("panes");
  let last;
  holder.onpointerdown = (event) => {
    holder.setPointerCapture(event.pointerId);
    last = event;
  };
  holder.onpointermove = (event) => {
    if (!holder.hasPointerCapture(event.pointerId)) return;
    update({ pan: [state.pan[0] + event.clientX - last.clientX, state.pan[1] + event.clientY - last.clientY] });
    last = event;
  };
  holder.onwheel = (event) => {
    event.preventDefault();
    const { clientWidth, clientHeight } = event.target;
    zoomBy(Math.exp(-event.deltaY / 500), [event.offsetX - clientWidth / 2, event.offsetY - clientHeight / 2]);
  };
  byId("zoom-in").onclick = () => zoomBy(1.5);
  byId("zoom-out").onclick = () => zoomBy(1 / 1.5);
  byId("fit").onclick = () => update({ zoom: 1, pan: [0, 0] });
}
