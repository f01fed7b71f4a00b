// A thing's gathered points, from the side and from above, on a grid in metres.

function surface(canvas) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "11px system-ui, sans-serif";
  return { pen, width, height };
}

// The least of 1, 2, 5, 10 and so on that is at least this long.
function roundLength(metres) {
  const power = 10 ** Math.floor(Math.log10(metres));
  return Number(([1, 2, 5, 10].find((step) => step * power >= metres) * power).toPrecision(1));
}

function scaleBar(pen, height, pixelsPerM, lengthM) {
  pen.fillStyle = "#e3ebf4";
  pen.fillRect(10, height - 10, lengthM * pixelsPerM, 2);
  pen.fillText(`${lengthM} m`, 10, height - 15);
}

// Along each axis, the range that holds all but the strays.
function bounds(thing) {
  thing.bounds ??= [0, 1, 2].map((axis) => {
    const values = thing.points.filter((_, at) => at % 3 === axis).sort((a, b) => a - b);
    const spare = Math.floor(values.length / 200);
    return [(values[spare] ?? 0) / 100, (values.at(-1 - spare) ?? 0) / 100];
  });
  return thing.bounds;
}

// `up` is the axis that points up the picture: 2 from the side, 1 from above. Both views have one scale.
function drawView(canvas, thing, up, plain = false) {
  const { pen, width, height } = surface(canvas);
  if (!thing || !width || !height) return;
  const ranges = bounds(thing).map(([low, high], axis) => (axis === 2 ? [Math.min(low, 0), high] : [low, high]));
  const spans = ranges.map(([low, high]) => Math.max(high - low, 0.6));
  const scale = 0.8 * Math.min(width / spans[0], height / (plain ? spans[2] : Math.max(spans[1], spans[2])));
  const toX = (metres) => width / 2 + (metres - (ranges[0][0] + ranges[0][1]) / 2) * scale;
  const toY = (metres) => height / 2 - (metres - (ranges[up][0] + ranges[up][1]) / 2) * scale;
  const stepM = roundLength(40 / scale);
  if (!plain) drawGrid(pen, width, height, toX(0), toY(0), stepM * scale);
  if (up === 2) {
    pen.fillStyle = "#2f7fd055";
    pen.fillRect(0, toY(0), width, height);
  }
  const size = plain ? 1.2 : thing.points.length < 600 ? 4 : 2.4;
  for (let at = 0; at < thing.points.length; at += 3) {
    const share = Math.min(Math.max(thing.points[at + 2] / 100 / spans[2], 0), 1);
    pen.fillStyle = `hsl(${190 - 150 * share} 90% 65% / 0.8)`;
    pen.fillRect(toX(thing.points[at] / 100) - size / 2, toY(thing.points[at + up] / 100) - size / 2, size, size);
  }
  if (!plain) scaleBar(pen, height, scale, stepM);
}

function drawGrid(pen, width, height, x0, y0, step) {
  pen.fillStyle = "#ffffff14";
  for (let x = x0 % step; x < width; x += step) pen.fillRect(x, 0, 1, height);
  for (let y = y0 % step; y < height; y += step) pen.fillRect(0, y, width, 1);
}
