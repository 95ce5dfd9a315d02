// The words on the page. Names and notes come from the run, so they only ever become text nodes.

const byId = (id) => document.getElementById(id);

function clockText(seconds) {
  const whole = Math.max(0, Math.floor(seconds)), two = (n) => String(n % 60).padStart(2, "0");
  const minutes = Math.floor(whole / 60);
  return `${minutes < 60 ? minutes : `${Math.floor(minutes / 60)}:${two(minutes)}`}:${two(whole)}`;
}

function introduce(story) {
  document.title = `${story.title} · nosework`;
  document.body.className = story.live ? "is-live" : "is-recorded";
  byId("title").textContent = story.title;
  byId("simulated").hidden = !story.simulated;
  byId("beside").hidden = !story.beside;
  byId("phases").replaceChildren(...phaseKey());
  const before = chosen("robot");
  byId("robots").replaceChildren(...story.robots.map((name, index) => {
    const choice = element("input", { type: "radio", name: "robot", value: name, checked: !index || name === before });
    const title = element("b", {}, swatch(story.colourOf(name)), name);
    return element("label", { className: "robot" }, choice, title, element("span", { style: "display: contents" }));
  }));
  if (story.summary) showSummary(story.summary);
}

function chosen(group) {
  return document.querySelector(`input[name=${group}]:checked`)?.value;
}

function showStatus(story, t, offline) {
  const status = story.statusAt(t), state = offline ? "offline" : status?.state ?? "waiting";
  Object.assign(byId("state"), { textContent: state, className: `chip ${state}` });
  byId("note").textContent = [status?.mission, status?.note].filter(Boolean).join(": ");
  byId("clock").textContent = clockText(t) + (story.live ? "" : ` / ${clockText(story.end)}`);
  byId("sensors-of").textContent = `of ${chosen("robot")}, in counts`;
  const robots = new Map(Object.entries(status?.robots ?? {}));
  story.robots.forEach((name, index) => {
    byId("robots").children[index].lastChild.replaceChildren(...robotFacts(offline ? null : robots.get(name)));
  });
  const notes = story.notes.slice(0, countUpTo(story.notes, t)).slice(-50).reverse();
  byId("notes").replaceChildren(...notes.map(([at, text]) => element("li", {}, element("time", {}, clockText(at)), text)));
}

function robotFacts(robot) {
  const fact = (text, className = "") => element("span", { className }, text);
  if (!robot) return [];
  if (!robot.connected) return [fact("no link", "bad")];
  return [
    fact(robot.mode),
    fact(`link ${Math.round(100 * (1 - robot.loss))}%`, robot.loss > 0.05 ? "warn" : ""),
    ...(robot.battery ? [fact(`${robot.battery} V`)] : []),
    ...robot.faults.map((fault) => fact(fault, "fault")),
  ];
}

function showSummary(summary) {
  const place = (at) => at && `${at.x.toFixed(2)}, ${at.y.toFixed(2)} m`;
  const leak = (at) => place(at) + (at.strength ? `, relative strength ${+at.strength.toPrecision(2)}` : "");
  const { peak, sources, likeliest_source: likeliest, true_source: truth } = summary;
  const facts = {
    Tracking: "arrived" in summary && (summary.arrived ? "reached the leak" : "did not reach the leak"),
    "Most gas": peak && `${+peak.gas.toPrecision(3)} ${summary.unit} at ${place(peak)}`,
    "Likeliest source": likeliest ? leak(likeliest) : sources && "none found",
    "90% region": likeliest && `${+likeliest.region_area.toPrecision(3)} m²`,
    "Other leaks": sources?.slice(1).map(leak).join("; "),
    "True source": place(truth),
    Mapped: peak ? `${summary.known_area.toFixed(1)} of ${summary.free_area.toFixed(1)} m²` : "nothing",
    Samples: peak && `${summary.samples_used} used, ${summary.samples_skipped} skipped`,
    Log: summary.notes.join(" "),
  };
  const shown = Object.entries(facts).filter(([, text]) => text);
  byId("summary").replaceChildren(...shown.flatMap(([name, text]) => [element("dt", {}, name), element("dd", {}, text)]));
}
