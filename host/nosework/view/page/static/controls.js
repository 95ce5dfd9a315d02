// Pointer and keys. Nothing here repeats an order by itself: each needs a hand on the controls.

const DRIVE_KEYS = { ArrowUp: "up", ArrowDown: "down", ArrowLeft: "left", ArrowRight: "right" };
const CLICK_PIXELS = 5;

function bindOrders(page) {
  const stop = () => page.order({ do: "stop" });
  byId("stop").addEventListener("pointerdown", stop);
  byId("stop").addEventListener("click", (event) => event.detail || stop());
  byId("start").addEventListener("click", () => {
    page.order({ do: "start" });
    byId("start").blur(); // or a stray Enter would undo the next stop
  });
  for (const kind of ["keydown", "keyup"]) {
    addEventListener(kind, (event) => {
      const stops = event.key === " " || event.key === "Escape", key = DRIVE_KEYS[event.key];
      if (!page.story?.live || !(stops || key)) return;
      event.preventDefault(); // Space would press whichever button has the focus
      if (kind === "keyup") return;
      if (stops) stop();
      else if (!event.altKey && !event.metaKey) page.order({ do: "key", robot: chosen("robot"), key });
    });
  }
}

/** Scroll zooms and dragging moves the map; a live map also takes goals and poses. */
function bindMap(page, map) {
  const canvas = map.canvas, at = (event) => map.toMap(event.offsetX, event.offsetY);
  const hold = (anchor, event) => {
    const [x, y] = at(event);
    map.moved = map.view = { ...map.view, x: map.view.x + anchor[0] - x, y: map.view.y + anchor[1] - y };
  };
  let press = null;

  canvas.addEventListener("wheel", (event) => {
    event.preventDefault();
    const anchor = at(event), zoom = map.view.zoom * Math.exp(-Math.sign(event.deltaY) * 0.15);
    map.view = { ...map.view, zoom: Math.min(Math.max(zoom, 0.05), 2000) };
    hold(anchor, event);
    page.redraw();
  });
  canvas.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    canvas.setPointerCapture(event.pointerId);
    press = { anchor: at(event), pixel: [event.offsetX, event.offsetY], tool: page.story?.live && chosen("tool") };
  });
  canvas.addEventListener("pointermove", (event) => {
    if (!press) return;
    const [across, down] = [event.offsetX - press.pixel[0], event.offsetY - press.pixel[1]];
    press.dragged ||= Math.hypot(across, down) > CLICK_PIXELS;
    if (!press.dragged) return;
    if (press.tool === "place") page.sketch = [...press.anchor, Math.atan2(-down, across)];
    else hold(press.anchor, event);
    page.redraw();
  });
  for (const kind of ["pointerup", "pointercancel"]) {
    canvas.addEventListener(kind, () => {
      if (press && kind === "pointerup") {
        const [x, y] = press.anchor, robot = chosen("robot");
        if (page.sketch) page.order({ do: "place", robot, x, y, yaw: page.sketch[2] });
        else if (press.tool === "go" && !press.dragged) page.order({ do: "go", robot, x, y });
      }
      press = page.sketch = null;
      page.redraw();
    });
  }
}

function bindTimeline(page) {
  let last = null, frame = 0;
  const pause = () => {
    cancelAnimationFrame(frame);
    last = null;
    byId("play").textContent = "Play";
  };
  const advance = () => {
    const now = performance.now();
    page.seek(page.time + ((now - last) / 1000) * byId("speed").value);
    last = now;
    if (page.time < page.story.end) frame = requestAnimationFrame(advance);
    else pause();
  };
  byId("play").addEventListener("click", () => {
    if (last !== null) return pause();
    if (page.time >= page.story.end) page.seek(0);
    byId("play").textContent = "Pause";
    last = performance.now();
    advance();
  });
  byId("time").addEventListener("input", () => page.seek(byId("time").valueAsNumber));
}
