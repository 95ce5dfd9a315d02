// The six sensors' counts, a nostril to a plot, over bands that show the breath's phase.

const SENSOR_COLOURS = ["#0072b2", "#d55e00", "#1f2733"];
const PHASE_COLOURS = { inhale: "#dbeafe", sample: "#fdeab8", exhale: "#e5e7eb", survey: "#e3f5ec" };
const LABEL_WIDTH = 44;
const LONGEST_SILENCE = 2; // seconds; a longer one shows as a gap

function drawTraces(canvas, story, robot, now) {
  const pen = freshContext(canvas), all = story.readings.get(robot) ?? [];
  const from = now - story.traceSeconds, rows = all.slice(countUpTo(all, from), countUpTo(all, now));
  const width = canvas.clientWidth - LABEL_WIDTH, height = (canvas.clientHeight - 26) / 2;
  const across = (t) => LABEL_WIDTH + ((t - from) / story.traceSeconds) * width;
  const joined = (index) => index > 0 && rows[index][0] - rows[index - 1][0] < LONGEST_SILENCE;
  let low = Infinity, high = -Infinity;
  for (const row of rows) {
    low = Math.min(low, ...row.slice(1, 7));
    high = Math.max(high, ...row.slice(1, 7), low + 50);
  }

  ["left", "right"].forEach((nostril, side) => {
    const top = side * (height + 6);
    rows.forEach((row, index) => {
      if (!joined(index)) return;
      const left = Math.floor(across(rows[index - 1][0]));
      pen.fillStyle = PHASE_COLOURS[story.phases[row[7]]] ?? "white";
      pen.fillRect(left, top, Math.ceil(across(row[0])) - left, height);
    });
    Object.assign(pen, { strokeStyle: "#dde2e9", lineWidth: 1 }).strokeRect(LABEL_WIDTH + 0.5, top + 0.5, width - 1, height);
    SENSOR_COLOURS.forEach((colour, sensor) => {
      pen.beginPath();
      rows.forEach((row, index) => {
        const share = (row[1 + 3 * side + sensor] - low) / (high - low);
        pen[joined(index) ? "lineTo" : "moveTo"](across(row[0]), top + height - 5 - share * (height - 10));
      });
      Object.assign(pen, { strokeStyle: colour, lineWidth: 1.4 }).stroke();
    });
    Object.assign(pen, { fillStyle: "#5b6577", textAlign: "right" });
    if (rows.length) {
      pen.fillText(high, LABEL_WIDTH - 5, top + 10);
      pen.fillText(low, LABEL_WIDTH - 5, top + height - 1);
    }
    Object.assign(pen, { fillStyle: "#1f2733" }).fillText(nostril, LABEL_WIDTH - 5, top + height / 2 + 4);
  });
  pen.fillStyle = "#5b6577";
  pen.fillText("now", canvas.clientWidth, canvas.clientHeight - 6);
  Object.assign(pen, { textAlign: "left" }).fillText(`${story.traceSeconds} s ago`, LABEL_WIDTH, canvas.clientHeight - 6);
}

function phaseKey() {
  return Object.entries(PHASE_COLOURS).map(([name, colour]) => element("span", {}, swatch(colour), name));
}
