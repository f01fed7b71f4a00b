// Playback, and drawing the page again whenever its state changes.

function update(changes = {}) {
  Object.assign(state, changes);
  byId("slider").value = state.time;
  byId("clock").value = `${(state.time - run.start).toFixed(1)} / ${(run.end - run.start).toFixed(1)} s`;
  byId("play").textContent = state.playing ? "Pause" : "Play";
  for (const button of byId("views").children) button.setAttribute("aria-pressed", button.value === state.view);
  drawVessels();
  drawList();
  drawPlots();
  drawPanes();
}

function seek(time) {
  update({ time: clamp(time, run.start, run.end) });
}

function step(direction) {
  const times = state.vessel.scans.map((scan) => scan.start_s);
  const next = direction > 0 ? times.find((time) => time > state.time) : times.findLast((time) => time < state.time);
  seek(next ?? state.time);
}

let animation;

function togglePlay() {
  let last;
  const advance = (now) => {
    const time = state.time + ((now - (last ?? now)) / 1000) * byId("rate").value;
    last = now;
    state.playing = time < run.end;
    seek(time);
    if (state.playing) animation = requestAnimationFrame(advance);
  };
  cancelAnimationFrame(animation);
  update({ playing: !state.playing, time: !state.playing && state.time >= run.end ? run.start : state.time });
  if (state.playing) animation = requestAnimationFrame(advance);
}

function wireControls() {
  Object.assign(byId("slider"), { min: run.start, max: run.end, oninput: ({ target }) => seek(+target.value) });
  byId("play").onclick = togglePlay;
  for (const button of byId("views").children) button.onclick = () => update({ view: button.value });
  for (const id of ["show-obstacles", "show-water", "show-rejected"]) byId(id).onchange = () => update();
  window.onresize = () => update();
  document.onkeydown = (event) => {
    const action = { " ": togglePlay, ArrowLeft: () => step(-1), ArrowRight: () => step(1) }[event.key];
    const taken = event.key === " " && event.target.matches("button, select, [type=checkbox]");
    if (!action || taken || event.altKey || event.metaKey) return;
    event.preventDefault();
    action();
  };
}

/** Opens in mid-run, when tracks have formed, unless the address ends like #t=12&view=both. */
function start() {
  const asked = new URLSearchParams(location.hash.slice(1));
  const time = run.start + parseFloat(asked.get("t"));
  document.querySelector("main").hidden = false;
  byId("transport").hidden = run.end === run.start;
  byId("views").hidden = !run.scans.some((scan) => scan.correction_deg);
  if (["before", "both"].includes(asked.get("view"))) state.view = asked.get("view");
  for (const prepare of [describeRun, wirePanel, wirePanes, wirePlots, wireControls]) prepare();
  seek(Number.isNaN(time) ? (run.start + run.end) / 2 : time);
}

if (run.vessels.length) start();
else byId("empty").hidden = false;
