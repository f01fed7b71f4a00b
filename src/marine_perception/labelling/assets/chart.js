// The map of all returns, with each track's path and the user's marks. Points are [x, y] in metres.

const CELL = 5; // numbers: x and y in centimetres, weight in tenths, track, scan

class Chart {
  constructor(canvas, names) {
    Object.assign(this, { canvas, names, selected: 0, sketch: null });
    this.paths = DATA.things.map(({ path }) => Chart.points(path, 2));
    this.routes = DATA.vessels.map((_, vessel) => DATA.scans.filter((scan) => scan[0] === vessel).map((scan) => scan.slice(2, 4)));
    this.fit();
  }

  static points(centimetres, stride) {
    return Array.from({ length: centimetres.length / stride }, (_, n) => [centimetres[n * stride] / 100, centimetres[n * stride + 1] / 100]);
  }

  fit() {
    const points = [[0, 0], ...this.paths.flat(), ...this.routes.flat()];
    const ends = (axis) => [Math.min, Math.max].map((pick) => points.reduce((best, point) => pick(best, point[axis]), points[0][axis]));
    const [[west, east], [south, north]] = [ends(0), ends(1)];
    this.centre = [(west + east) / 2, (south + north) / 2];
    this.scale = 0.9 * Math.min(this.canvas.clientWidth / (east - west + 20), this.canvas.clientHeight / (north - south + 20));
  }

  toScreen([x, y]) {
    return [this.width / 2 + (x - this.centre[0]) * this.scale, this.height / 2 - (y - this.centre[1]) * this.scale];
  }

  toMap({ offsetX, offsetY }) {
    return [this.centre[0] + (offsetX - this.width / 2) / this.scale, this.centre[1] - (offsetY - this.height / 2) / this.scale];
  }

  // Moves the map so that `point` lies under the pointer.
  hold(point, event) {
    const now = this.toMap(event);
    this.centre = this.centre.map((value, axis) => value + point[axis] - now[axis]);
  }

  select(index) {
    this.selected = index;
    const place = this.pathOf(index)[0];
    const [x, y] = place ? this.toScreen(place) : [0, 0];
    if (x < 0 || y < 0 || x > this.width || y > this.height) this.centre = place;
  }

  pathOf(index) {
    const row = this.names.rows[index];
    return this.paths[index] ?? (row?.radius_m && this.markOf(row) ? [this.markOf(row).centre] : []);
  }

  // Where the cell nearest `point` starts in DATA.cells.
  nearestCell([x, y], tracked = false) {
    let [best, least] = [-1, Infinity];
    for (let at = 0; at < DATA.cells.length; at += CELL) {
      const gap = Math.hypot(DATA.cells[at] / 100 - x, DATA.cells[at + 1] / 100 - y);
      if (gap < least && (!tracked || DATA.cells[at + 3])) [best, least] = [at, gap];
    }
    return { at: best, gap: least };
  }

  // The row of the track or mark at `point`, or -1.
  pick(point) {
    const cell = this.nearestCell(point, true);
    let [best, least] = cell.gap * this.scale < 14 ? [DATA.cells[cell.at + 3] - 1, cell.gap] : [-1, 14 / this.scale];
    this.names.rows.forEach((_, index) => {
      for (const [x, y] of this.pathOf(index)) {
        const gap = Math.hypot(x - point[0], y - point[1]);
        if (gap < least) [best, least] = [index, gap];
      }
    });
    return best;
  }

  // A names file's cells for the stretch between two points, in the frame of a scan that had a return there.
  cellsOf(from, to) {
    const centre = [(from[0] + to[0]) / 2, (from[1] + to[1]) / 2];
    const [vessel, time, x, y, yaw] = DATA.scans[DATA.cells[this.nearestCell(centre).at + 4] ?? 0];
    const [east, north, length] = [centre[0] - x, centre[1] - y, Math.hypot(to[0] - from[0], to[1] - from[1])];
    const numbers = {
      time_s: time,
      x_m: east * Math.cos(yaw) + north * Math.sin(yaw),
      y_m: north * Math.cos(yaw) - east * Math.sin(yaw),
      radius_m: Math.min(length ? Math.max(length / 6, 0.5) : DATA.scale, 1000),
    };
    if (length) {
      numbers.length_m = Math.min(length + numbers.radius_m, 500);
      numbers.yaw_deg = (((Math.atan2(to[1] - from[1], to[0] - from[0]) - yaw) * 180) / Math.PI) % 360;
    }
    const cells = Object.entries(numbers).map(([column, value]) => [column, value.toFixed(2)]);
    return { vessel: DATA.vessels[vessel], ...Object.fromEntries(cells) };
  }

  markOf(row) {
    const near = (scan) => (DATA.vessels[scan[0]] === row.vessel ? Math.abs(scan[1] - (row.time_s % DATA.day_s)) : Infinity);
    const scan = DATA.scans.reduce((best, each) => (near(each) < near(best) ? each : best), DATA.scans[0]);
    if (!scan || near(scan) > 1) return null;
    const [cos, sin] = [Math.cos(scan[4]), Math.sin(scan[4])];
    const centre = [scan[2] + row.x_m * cos - row.y_m * sin, scan[3] + row.x_m * sin + row.y_m * cos];
    return { centre, yaw: scan[4] + (row.yaw_deg * Math.PI) / 180, half: Math.max(row.length_m / 2 - row.radius_m, 0) };
  }

  draw() {
    Object.assign(this, surface(this.canvas));
    this.pen.lineCap = this.pen.lineJoin = "round";
    this.drawCells();
    this.routes.forEach((route, vessel) => {
      this.line(route, "#4da3ff88", 1);
      if (route.length) this.text(DATA.vessels[vessel], route[0], "#4da3ff");
    });
    this.names.rows.forEach((row, index) => (index < this.paths.length ? this.drawTrack(row, index) : this.drawMark(row, index)));
    if (this.sketch) this.line(this.sketch, "#fff", 2);
    scaleBar(this.pen, this.height, this.scale, roundLength(50 / this.scale));
    this.pen.fillText(DATA.frame < 0 ? "North is up" : "No position: the sensor's frame", 10, 16);
  }

  drawCells() {
    const { pen } = this;
    const size = Math.max(0.2 * DATA.scale * this.scale, 1.5);
    for (let at = DATA.cells.length - CELL; at >= 0; at -= CELL) {
      const [x, y] = this.toScreen([DATA.cells[at] / 100, DATA.cells[at + 1] / 100]);
      if (x < 0 || y < 0 || x > this.width || y > this.height) continue;
      const row = this.names.rows[DATA.cells[at + 3] - 1];
      pen.globalAlpha = Math.min(0.15 + Math.log1p(DATA.cells[at + 2] / 10) / 3, 1);
      pen.fillStyle = row ? (colourOf(row.class) ?? "#5b8fd6") : "#ffffff";
      pen.fillRect(x - size / 2, y - size / 2, size, size);
    }
    pen.globalAlpha = 1;
  }

  drawTrack(row, index) {
    const [path, chosen] = [this.paths[index], index === this.selected];
    if (!path.length) return;
    const colour = chosen ? "#fff" : (colourOf(row.class) ?? "#5b8fd6");
    if (DATA.things[index].moving) this.line(path, colour, chosen ? 2 : 1);
    if (chosen) this.ring(path.at(-1));
    this.text(row.track, path.at(-1), colour);
  }

  drawMark(row, index) {
    const mark = row.radius_m && this.markOf(row);
    if (!mark) return;
    const end = (sign) => [mark.centre[0] + sign * mark.half * Math.cos(mark.yaw), mark.centre[1] + sign * mark.half * Math.sin(mark.yaw)];
    const colour = colourOf(row.class) ?? "#ffffff";
    this.line([end(-1), end(1).map((value) => value + 1e-3)], `${colour}55`, Math.max(2 * row.radius_m * this.scale, 5));
    if (index === this.selected) this.ring(mark.centre);
    this.text(row.track, mark.centre, colour);
  }

  line(points, colour, lineWidth) {
    Object.assign(this.pen, { strokeStyle: colour, lineWidth }).beginPath();
    points.forEach((point) => this.pen.lineTo(...this.toScreen(point)));
    this.pen.stroke();
  }

  ring(point) {
    Object.assign(this.pen, { strokeStyle: "#fff", lineWidth: 1.5 }).beginPath();
    this.pen.arc(...this.toScreen(point), 13, 0, 2 * Math.PI);
    this.pen.stroke();
  }

  text(words, point, colour) {
    const [x, y] = this.toScreen(point);
    this.pen.fillStyle = colour;
    this.pen.fillText(words, x + 7, y - 7);
  }
}
