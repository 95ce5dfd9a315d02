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
  if (story.summary) showSummary(story.summary, story.maps.at(-1)?.[1]);
}

function chosen(group) {
  return document.querySelector(`input[name=${group}]:checked`)?.value;
}

function showVerdict(scene) {
  const line = Object.assign(byId("verdict"), { hidden: !scene?.verdict, className: scene?.verdict ?? "" });
  line.firstChild.textContent = `Verdict: ${scene?.verdict}.`;
  line.lastChild.textContent = scene?.reason ?? "";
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

function showSummary(summary, scene) {
  const place = (at) => at && `${at.x.toFixed(2)}, ${at.y.toFixed(2)} m`;
  const { peak, true_source: truth } = summary;
  const [likeliest, ...others] = (scene?.leaks ?? []).map((leak) => [place(leak), ...leak.facts].join(", "));
  const guessed = summary.verdict === "gas";
  const facts = {
    Verdict: summary.verdict,
    Floor: scene?.cleared,
    [guessed ? "Best guess" : "Likeliest source"]: likeliest && [likeliest, scene.region?.caption].filter(Boolean).join("; "),
    [guessed ? "Other guesses" : "Other leaks"]: others.join("; "),
    Tracking: "arrived" in summary && (summary.arrived ? "reached the leak" : "did not reach the leak"),
    "Most gas": peak && `${+peak.gas.toPrecision(3)} ${summary.unit} at ${place(peak)}`,
    "True source": place(truth),
    Mapped: peak ? `${summary.known_area.toFixed(1)} of ${summary.free_area.toFixed(1)} m²` : "nothing",
    Samples: peak && `${summary.samples_used} used, ${summary.samples_skipped} skipped`,
    Log: summary.notes.join(" "),
  };
  const shown = Object.entries(facts).filter(([, text]) => text);
  byId("summary").replaceChildren(...shown.flatMap(([name, text]) => [element("dt", {}, name), element("dd", {}, text)]));
}
