// The map: images, arrows and outlines as the host worked them out, with robots and paths on top.

const AXIS_MARGIN = 26;
const LONGEST_STEP = 1; // metres; a longer one is a corrected pose, not travel

class MapView {
  constructor(figure, redraw) {
    this.canvas = figure.querySelector("canvas");
    this.caption = figure.querySelector("figcaption");
    this.redraw = redraw;
    this.images = new WeakMap();
    this.moved = null; // the user's own centre and zoom, once they have one
    this.view = { x: 0, y: 0, zoom: 50 };
  }

  toScreen(x, y) {
    const { clientWidth: width, clientHeight: height } = this.canvas, view = this.view;
    return [
      (width + AXIS_MARGIN) / 2 + (x - view.x) * view.zoom,
      (height - AXIS_MARGIN) / 2 - (y - view.y) * view.zoom,
    ];
  }

  toMap(across, down) {
    const [left, top] = this.toScreen(0, 0);
    return [(across - left) / this.view.zoom, (top - down) / this.view.zoom];
  }

  fit(story, scene) {
    const ends = [...story.paths.values()].map((path) => path.at(-1)).filter(Boolean);
    const [, x, y] = ends[0] ?? [0, 0, 0];
    const [left, right, bottom, top] = (story.plan ?? story.maps.at(-1)?.[1] ?? scene)?.box ?? [x - 3, x + 3, y - 3, y + 3];
    const room = [this.canvas.clientWidth, this.canvas.clientHeight].map((side) => side - AXIS_MARGIN - 12);
    const zoom = Math.max(0.01, Math.min(room[0] / (right - left), room[1] / (top - bottom)));
    return { x: (left + right) / 2, y: (bottom + top) / 2, zoom };
  }

  /** The newest scene whose image has been decoded, so that the map never flashes empty. */
  ready(scene, layer) {
    if (!scene) return (this.shown = null);
    if (!this.images.has(scene[layer])) {
      const entry = { image: Object.assign(new Image(), { src: scene[layer].image }) };
      this.images.set(scene[layer], entry);
      entry.image.onload = () => {
        entry.loaded = true;
        this.shown = { scene, layer, image: entry.image };
        this.redraw();
      };
    }
    const { image, loaded } = this.images.get(scene[layer]);
    if (loaded) this.shown = { scene, layer, image };
    return this.shown;
  }

  draw(story, wanted, t, { layer, wind, paths, sketch }) {
    const shown = this.ready(wanted, layer), scene = shown?.scene, colours = story.colours;
    this.view = this.moved ?? this.fit(story, scene);
    const pen = freshContext(this.canvas);
    if (shown) this.drawImage(pen, shown, colours);
    if (paths) for (const name of story.robots) this.drawPath(pen, story.paths.get(name), t, story.colourOf(name));
    if (wind) this.drawArrows(pen, scene?.arrows ?? [], shown?.layer === "gas", colours);
    if (scene?.region) this.drawRegion(pen, scene.region, colours);
    const fill = scene?.verdict === "gas" ? "white" : colours.source;
    scene?.leaks?.forEach(({ x, y }, index) => this.drawMark(pen, x, y, index ? "◆" : "★", fill, colours.ink));
    if (story.source) this.drawMark(pen, ...story.source, "✖", "white", colours.ink);
    const goals = new Map(Object.entries(story.statusAt(t)?.goal ?? {}));
    for (const name of story.robots) {
      const pose = rowAt(story.paths.get(name), t), colour = story.colourOf(name);
      if (goals.has(name)) this.drawMark(pen, ...goals.get(name), "◎", colour, "white");
      if (pose) this.drawRobot(pen, pose.slice(1), colour, story.robots.length > 1 ? name : "");
    }
    if (sketch) this.drawRobot(pen, sketch, colours.ink, "");
    this.drawAxes(pen);
    this.describe(story, scene, shown?.layer, wind);
  }

  drawImage(pen, { scene: { place }, image }, colours) {
    const side = place.cell * this.view.zoom;
    pen.save();
    pen.translate(...this.toScreen(place.origin_x, place.origin_y));
    pen.rotate(-place.origin_yaw);
    pen.fillStyle = this.hatching ??= hatching(pen, colours);
    pen.fillRect(1, -1, image.width * side - 2, 2 - image.height * side);
    pen.scale(side, -side);
    pen.imageSmoothingEnabled = side < 1;
    pen.drawImage(image, 0, 0);
    pen.restore();
  }

  drawPath(pen, path, t, colour) {
    const [left, top] = this.toScreen(0, 0), zoom = this.view.zoom;
    pen.beginPath();
    let last = [Infinity, Infinity];
    for (const [, x, y] of path.slice(0, countUpTo(path, t))) {
      const step = Math.hypot(x - last[0], y - last[1]);
      if (step * zoom < 1.5) continue;
      pen[step > LONGEST_STEP ? "moveTo" : "lineTo"](left + x * zoom, top - y * zoom);
      last = [x, y];
    }
    strokeWithHalo(pen, colour, "#ffffff90", 1.6);
  }

  drawArrows(pen, arrows, onGas, colours) {
    const [left, top] = this.toScreen(0, 0), zoom = this.view.zoom;
    for (const [x, y, dx, dy, onDark] of arrows) {
      const colour = onDark && onGas ? colours.wind_on_dark : colours.wind;
      arrow(pen, left + x * zoom, top - y * zoom, dx * zoom, -dy * zoom, colour);
    }
  }

  drawRegion(pen, region, colours) {
    pen.beginPath();
    for (const [x, y, toX, toY] of region.outline) {
      pen.moveTo(...this.toScreen(x, y));
      pen.lineTo(...this.toScreen(toX, toY));
    }
    strokeWithHalo(pen, colours.source, colours.ink, 1.6);
  }

  drawMark(pen, x, y, symbol, colour, edge) {
    pen.save();
    Object.assign(pen, { font: "20px sans-serif", textAlign: "center", textBaseline: "middle" });
    Object.assign(pen, { fillStyle: colour, strokeStyle: edge, lineWidth: 3 });
    pen.strokeText(`${symbol}\ufe0e`, ...this.toScreen(x, y));
    pen.fillText(`${symbol}\ufe0e`, ...this.toScreen(x, y));
    pen.restore();
  }

  drawRobot(pen, [x, y, yaw], colour, name) {
    pen.save();
    pen.translate(...this.toScreen(x, y));
    Object.assign(pen, { fillStyle: colour, strokeStyle: "white", lineWidth: 3 });
    pen.strokeText(name, 13, -10);
    pen.fillText(name, 13, -10);
    pen.rotate(-yaw);
    const body = new Path2D("M13 0 L-9 -9 L-4 0 L-9 9 Z");
    pen.stroke(body);
    pen.fill(body);
    pen.restore();
  }

  drawAxes(pen) {
    const { clientWidth: width, clientHeight: height } = this.canvas, floor = height - AXIS_MARGIN;
    pen.clearRect(0, 0, AXIS_MARGIN, height);
    pen.clearRect(0, floor, width, AXIS_MARGIN);
    const [left, bottom] = this.toMap(AXIS_MARGIN + 8, floor - 8), [right, top] = this.toMap(width - 24, 16);
    const least = 70 / this.view.zoom, decade = 10 ** Math.floor(Math.log10(least));
    const step = decade * [1, 2, 5, 10].find((factor) => factor * decade >= least);
    const label = (count) => `${+(count * step).toFixed(3)} m`;
    Object.assign(pen, { fillStyle: "#5b6577", textAlign: "center" });
    for (let count = Math.ceil(left / step); count * step <= right; count++) {
      const [across] = this.toScreen(count * step, 0);
      pen.fillRect(across, floor, 1, 5);
      pen.fillText(label(count), across, floor + 17);
    }
    pen.rotate(-Math.PI / 2);
    for (let count = Math.ceil(bottom / step); count * step <= top; count++) {
      const [, down] = this.toScreen(0, count * step);
      pen.fillRect(-down, AXIS_MARGIN - 5, 1, 5);
      pen.fillText(label(count), -down, AXIS_MARGIN - 10);
    }
  }

  describe(story, scene, layer, wind) {
    const parts = [], scale = scene?.[layer].scale;
    if (scale) {
      const ticks = scale.ticks.map(([at, text]) => element("span", { style: `left: ${100 * at}%` }, text));
      const style = `background: linear-gradient(to right, ${scale.stops})`;
      parts.push(element("div", { className: "scale" }, scale.label, element("div", { className: "ramp", style }, ...ticks)));
    }
    if (scene && (layer === "gas" || !scale)) parts.push(element("span", {}, swatch("", "hatched"), "too uncertain to show"));
    for (const [metres, text] of (wind && scene?.arrowKey) || []) {
      const length = Math.min(metres * this.view.zoom, 120), key = element("canvas", { width: length + 8, height: 12 });
      key.style.cssText = `width: ${key.width}px; height: 12px; cursor: auto`;
      arrow(key.getContext("2d"), length / 2 + 2, 7, length, 0, story.colours.wind);
      if (length < 120) parts.push(element("span", {}, key, text));
    }
    if (scene?.cleared) parts.push(element("span", {}, swatch(story.colours.cleared), scene.cleared));
    scene?.leaks?.forEach(({ name, facts }, index) => {
      parts.push(element("span", {}, `${leakSymbol(scene, index)} ${[name, ...facts].join(", ")}`));
    });
    if (scene?.region) parts.push(element("span", {}, scene.region.caption));
    if (story.source) parts.push(element("span", {}, "✖\ufe0e true source"));
    // A height that followed the text would change the zoom, and so the arrows' key, without end.
    this.caption.style.setProperty("--more", `${20 * (scene?.leaks?.length ?? 0)}px`);
    this.caption.replaceChildren(...parts, element("b", {}, scene?.caption ?? "no map yet"));
    this.canvas.dataset.samples = scene?.samples ?? 0;
  }
}

/** In the key. Guesses are white, as on the map. */
function leakSymbol(scene, index) {
  return (scene.verdict === "gas" ? "☆◇" : "★◆")[Math.min(index, 1)];
}

function strokeWithHalo(pen, colour, halo, width) {
  Object.assign(pen, { strokeStyle: halo, lineWidth: width + 2 }).stroke();
  Object.assign(pen, { strokeStyle: colour, lineWidth: width }).stroke();
}

/** An arrow centred on a point, in pixels. */
function arrow(pen, x, y, dx, dy, colour) {
  const length = Math.hypot(dx, dy), head = Math.min(6, 0.6 * length), tip = length / 2;
  pen.save();
  pen.translate(x, y);
  pen.rotate(Math.atan2(dy, dx));
  pen.fillStyle = colour;
  pen.fillRect(-tip, -0.6, length - head + 0.5, 1.2);
  pen.beginPath();
  pen.moveTo(tip, 0);
  pen.lineTo(tip - head, 0.45 * head);
  pen.lineTo(tip - head, -0.45 * head);
  pen.fill();
  pen.restore();
}

function hatching(pen, colours) {
  const tile = element("canvas", { width: 8, height: 8 }), ink = tile.getContext("2d");
  Object.assign(ink, { fillStyle: colours.mask, strokeStyle: colours.hatch }).fillRect(0, 0, 8, 8);
  ink.stroke(new Path2D("M-4 4 L4 -4 M0 8 L8 0 M4 12 L12 4"));
  return pen.createPattern(tile, "repeat");
}
