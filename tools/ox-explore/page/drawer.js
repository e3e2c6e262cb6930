// The tables below the panes: kernels, passes and problems.

const link = (text, onclick, title = text) => make("button", { className: "link", onclick, title }, text);
const note = (text, className = "dim") => make("span", { className }, text);

// A heading that starts with # is over a column of numbers.
function table(headings, rows) {
  const cell = (tag) => (content, i) =>
    make(tag, { className: headings[i][0] === "#" ? "count" : "" }, ...[content].flat());
  const head = make("tr", {}, ...headings.map((text) => text.replace("#", "")).map(cell("th")));
  return make("table", {}, head, ...rows.map((row) => make("tr", {}, ...row.map(cell("td")))));
}

function accessLinks(accesses) {
  const counts = new Map();
  for (const [kind, places] of accesses) {
    const key = `${kind} ${mainPlace(places) ?? ""}`;
    counts.set(key, (counts.get(key) ?? 0) + 1);
  }
  const links = [...counts].sort((a, b) => b[1] - a[1]).map(([key, count]) => {
    const [, kind, place] = key.match(/(\w+) (.*)/s);
    return link(`${count} ${kind} at ${shortPlace(place) || "no line"}`, () => showPlace(place));
  });
  return links.length ? links : note("none");
}

function occupancyCells(build, kernel) {
  const launch = state.launches[`@${kernel.name}`] ?? { threads: kernel.threads ?? 256, dynamic: 0 };
  const result = make("span");
  const update = () => {
    const found = occupancy(build.arch, kernel.registers, kernel.shared + launch.dynamic, launch.threads);
    if (!found) return result.replaceChildren(note("unknown"));
    const limit = found.share < 1 ? `, limited by ${found.limit}` : "";
    result.replaceChildren(make("meter", { value: found.share }), `${Math.round(found.share * 100)}% `,
      note(counted(found.blocks, "block") + limit));
  };
  const field = (name, min, max, step) =>
    make("input", { type: "number", min, max, step, value: launch[name], ariaLabel: name, oninput() {
      launch[name] = Math.max(min || 0, Math.min(max, Math.floor(this.value) || 0));
      state.launches[`@${kernel.name}`] = launch;
      update();
      saveState();
    } });
  update();
  return [field("threads", 1, 1024, 1), field("dynamic", 0, 1 << 20, 1024), result];
}

function kernelRow(build, kernel) {
  const name = functions.find((one) => one.ptx === kernel.name)?.name ?? kernel.name;
  const bytes = (count) => note(`${count.toLocaleString("en")} B`, count ? "warning" : "");
  const figures = kernel.registers === undefined ? Array(7).fill("–") : [
    String(kernel.registers), `${kernel.shared.toLocaleString("en")} B`, bytes(kernel.stack),
    [bytes(kernel.spillStores), " / ", bytes(kernel.spillLoads)], ...occupancyCells(build, kernel),
  ];
  return [link(name, () => chooseFunction(name)), build.label, ...figures, accessLinks(kernel.accesses)];
}

function kernelsTab() {
  const rows = data.builds.flatMap((build) => kernelsOf(build).map((kernel) => [build, kernel]));
  if (!rows.length) return make("p", { className: "dim" }, "No kernel was compiled.");
  rows.sort((a, b) => a[1].name.localeCompare(b[1].name));
  return table(
    ["Kernel", "Target", "#Registers", "#Shared", "#Stack", "#Spill stores / loads", "Block size",
      "Dynamic shared", "Occupancy", "Local and generic accesses"],
    rows.map((row) => kernelRow(...row)));
}

function passRow(build, stage) {
  const [before, after] = [stage.before.ops, stage.ops].map((ops) => new Map(Object.entries(ops)));
  const total = (ops) => [...ops.values()].reduce((sum, count) => sum + count, 0).toLocaleString("en");
  const changes = [...new Set([...before.keys(), ...after.keys()])]
    .map((name) => [name, (after.get(name) ?? 0) - (before.get(name) ?? 0)])
    .filter(([, by]) => by).sort((a, b) => Math.abs(b[1]) - Math.abs(a[1]));
  const shown = changes.slice(0, 6).map(([name, by]) =>
    note(`${by > 0 ? "+" : "−"}${Math.abs(by)} ${name}`, `change ${by > 0 ? "good" : "error"}`));
  if (changes.length > 6) shown.push(note(`and ${changes.length - 6} more`));
  if (!changes.length) shown.push(note(stage.text === stage.before.text ? "no change" : "the same ops"));
  const open = () => activePane().change({ stage: stage.id, build: data.builds.indexOf(build), diff: true });
  return [link(stage.name, open), `${stage.ms.toFixed(3)} ms`, total(before), total(after), shown];
}

function passesTab() {
  const build = data.builds[activePane().saved.build] ?? data.builds[0];
  const rows = build.stages.filter((stage) => stage.before).map((stage) => passRow(build, stage));
  if (!rows.length) return make("p", { className: "dim" }, "No pass ran.");
  return table([`Pass, for ${build.label}`, "#Time", "#Ops before", "#Ops after", "Changes"], rows);
}

const showProblem = ({ file, line }) => showPlace(placeOf(file, line));

// Selects a place, and shows its file if no pane does.
function showPlace(place) {
  const stage = stagesOf(data.builds[0]).find((one) => one.file === fileOf(place));
  if (stage && !panes.some((pane) => pane.stage.id === stage.id)) panes[0].change({ stage: stage.id });
  select(place);
}

function problemsTab() {
  if (!data.problems.length) return make("p", { className: "dim" }, "No errors and no warnings.");
  return make("div", {}, ...data.problems.map((problem) => {
    const { file, line, column, severity, message } = problem;
    const place = file ? link(`${shortPlace(file)}:${line}:${column}`, () => showProblem(problem)) : null;
    return make("p", {}, place, note(`${severity}: `, severity), message);
  }));
}

function drawDrawer() {
  const tabs = { Kernels: kernelsTab, Passes: passesTab, Problems: problemsTab };
  const count = data.problems.filter((problem) => problem.severity !== "note").length;
  byId("tabs").replaceChildren(...Object.keys(tabs).map((name) => {
    const button = make("button", { id: `tab-${name}`, role: "tab", ariaSelected: String(state.tab === name) }, name);
    if (name === "Problems" && count) button.append(note(` ${count}`, failed ? "error" : "warning"));
    button.onclick = () => {
      state.tab = state.tab === name ? null : name;
      drawDrawer();
      byId(button.id).focus();
      saveState();
    };
    return button;
  }));
  byId("drawer").hidden = !state.tab;
  byId("drawer").replaceChildren(tabs[state.tab]?.() ?? "");
}
