// The page as a whole: its state, the selection that the panes share, search, keys and --watch.

const byId = (id) => document.getElementById(id);
const failed = data.problems.some((problem) => problem.severity === "error");

// ---- Stages ----

const fileStages = [
  ...data.sources.map(({ name, text }) =>
    ({ id: `source ${name}`, title: `Source: ${shortPlace(name)}`, language: "source", file: name, text })),
  { ...data.input, id: "input", title: `Input: ${shortPlace(data.input.name)}`, file: data.input.name },
];
const graphStages = data.graphs.map(({ title, graphs }, i) => ({ id: `graph ${i}`, title, graphs }));
const stagesOf = (build) => [...fileStages, ...build.stages, ...graphStages];

for (const build of data.builds) {
  const seen = new Map();
  let before = data.parsed;
  for (const stage of build.stages) {
    seen.set(stage.name, (seen.get(stage.name) ?? 0) + 1);
    stage.id = seen.get(stage.name) > 1 ? `${stage.name} (${seen.get(stage.name)})` : stage.name;
    stage.title = stage.ops ? `After ${stage.id}` : stage.id;
    if (["ptx", "sass"].includes(stage.language))
      stage.optimised = build.stages.find((one) => one.name === "LLVM IR, optimised");
    if (stage.ops) [stage.before, before] = [before, stage];
  }
  build.last = build.stages.findLast((stage) => "text" in stage) ?? fileStages.at(-1);
}

// Without a module to list them, the kernels are those in the PTX.
const functions = data.functions.length ? data.functions
  : kernelsOf(data.builds[0]).map(({ name, place }) => ({ name, place, ptx: name, kernel: true }));

// The innermost place whose file is on the page.
const mainPlace = (places) => places.find((place) => knownFiles.includes(fileOf(place))) ?? places[0];

// ---- State, which lives in the address, so that it outlasts a reload ----

function firstState() {
  const has = (name) => data.builds[0].stages.some((stage) => stage.id === name && "text" in stage);
  const stages = data.builds.length > 1 ? [has("SASS") ? "SASS" : "PTX"] : ["PTX"];
  stages.push(data.builds.length > 1 ? stages[0] : "SASS");
  const builds = [0, 0, Math.min(1, data.builds.length - 1)];
  return {
    panes: [data.input.language === "source" ? "input" : fileStages[0].id, ...stages].map((stage, i) => ({ stage, build: builds[i], row: -1 })),
    count: !has("PTX") ? 2 : 3, active: 0, place: null, query: "", kernel: "", launches: {}, tab: "Kernels",
  };
}

function savedState() {
  try {
    return JSON.parse(decodeURIComponent(location.hash.slice(1)));
  } catch {
    return {};
  }
}

const state = { ...firstState(), ...savedState() };
let saveTimer;
function saveNow() {
  history.replaceState(null, "", `#${encodeURIComponent(JSON.stringify(state))}`);
}
function saveState() {
  clearTimeout(saveTimer);
  saveTimer = setTimeout(saveNow, 300);
}

// ---- Panes and the selection ----

const allPanes = state.panes.map((saved) => new Pane(saved));
let panes = [];
const activePane = () => panes[state.active] ?? panes[0];

function activate(pane) {
  state.active = panes.indexOf(pane);
  for (const one of allPanes) one.element.classList.toggle("active", one === pane);
}

function setPaneCount(count) {
  state.count = count;
  panes = allPanes.slice(0, count);
  byId("panes").replaceChildren(...panes.map((pane) => pane.element));
  [...byId("layout").children].forEach((button, i) => (button.ariaPressed = String(i + 1 === count)));
  panes.forEach((pane) => pane.show());
  activate(activePane());
  saveState();
}

function select(place, origin) {
  state.place = place || null;
  byId("place").textContent = state.place ?? "";
  for (const pane of panes) {
    if (pane !== origin) pane.saved.row = -1;
    pane.refresh();
    if (pane !== origin) pane.reveal();
  }
  saveState();
}

function chooseFunction(name) {
  byId("kernel").value = state.kernel = name;
  panes.forEach((pane) => pane.goToFunction());
  saveState();
}

// Goes to the next match in the active pane (1), the previous one (-1), or the nearest (0).
function search(direction) {
  const pane = activePane(), query = (state.query = byId("search").value).toLowerCase();
  const hits = [];
  if (query) pane.listing?.rows.forEach((row, i) => row.text.toLowerCase().includes(query) && hits.push(i));
  const from = pane.saved.row;
  const next = direction < 0 ? (hits.findLast((i) => i < from) ?? hits.at(-1))
    : (hits.find((i) => i >= from + direction) ?? hits[0]);
  byId("hits").value = query ? `${hits.indexOf(next) + 1}/${hits.length}` : "";
  if (hits.length) pane.choose(next);
  else panes.forEach((one) => one.refresh());
}

function applyTheme() {
  const dark = state.dark ?? matchMedia("(prefers-color-scheme: dark)").matches;
  document.documentElement.classList.toggle("dark", dark);
}

function toggleTheme() {
  state.dark = !document.documentElement.classList.contains("dark");
  applyTheme();
  select(state.place, activePane());
}

// ---- Keys ----

const pageRows = () => Math.floor(activePane().view.clientHeight / ROW_HEIGHT) - 1;
const keys = {
  ArrowDown: (pane) => pane.move(1), j: (pane) => pane.move(1),
  ArrowUp: (pane) => pane.move(-1), k: (pane) => pane.move(-1),
  PageDown: (pane) => pane.move(pageRows()), PageUp: (pane) => pane.move(-pageRows()),
  Home: (pane) => pane.choose(0), End: (pane) => pane.choose(Infinity),
  ArrowLeft: () => panes[state.active - 1]?.view.focus(),
  ArrowRight: () => panes[state.active + 1]?.view.focus(),
  "[": (pane) => pane.step(-1), "]": (pane) => pane.step(1),
  1: () => setPaneCount(1), 2: () => setPaneCount(2), 3: () => setPaneCount(3),
  d: (pane) => pane.stage.before && pane.diff.click(),
  "/": () => byId("search").select(), n: () => search(1), N: () => search(-1),
  t: toggleTheme, "?": () => byId("help").showModal(),
};

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || byId("help").open) return;
  if (event.target === byId("search") && event.key === "Enter") return search(event.shiftKey ? -1 : 1);
  if (event.key === "Escape") return activePane().view.focus();
  if (event.target.matches("input, select") || !Object.hasOwn(keys, event.key)) return;
  event.preventDefault();
  keys[event.key](activePane());
}

// ---- Following --watch ----

// A page opened from a file may not read files, but may load scripts. The tool keeps one beside the
// page, which calls this with the stamp of the newest build.
function oxBuilt(stamp) {
  if (stamp === data.stamp) return;
  saveNow();
  location.reload();
}

function poll() {
  const script = make("script", { src: `./${encodeURIComponent(data.watch)}?${Date.now()}` });
  script.onload = script.onerror = (event) => {
    script.remove();
    setTimeout(poll, event.type === "load" ? 250 : 2000);
  };
  document.head.append(script);
}

function start() {
  document.title = `${shortPlace(data.input.name)} · ox-explore`;
  byId("title").textContent = shortPlace(data.input.name);
  const facts = data.builds.flatMap((build) => build.facts);
  byId("toolkit").title = byId("toolkit").textContent = [...new Set(facts)].join(" · ");
  const entries = [true, false].flatMap((kernels) => functions
    .filter((one) => one.kernel === kernels).map(({ name }) => [name, kernels ? name : `${name} (function)`]));
  fillSelect(byId("kernel"), [["", "Go to a kernel…"], ...entries], state.kernel);
  byId("kernel").onchange = (event) => chooseFunction(event.target.value);
  byId("layout").append(...[1, 2, 3].map((count) =>
    make("button", { title: `Panes: ${count}`, onclick: () => setPaneCount(count) }, String(count))));
  byId("search").value = state.query;
  byId("search").oninput = () => search(0);
  byId("theme").onclick = toggleTheme;
  byId("keys").onclick = keys["?"];
  byId("place").textContent = state.place ?? "";
  document.addEventListener("keydown", onKey);
  applyTheme();
  // The list of problems opens by itself, and closes again once they are mended.
  if (failed && !state.failed) [state.earlierTab, state.tab] = [state.tab, "Problems"];
  if (!failed && state.failed && state.tab === "Problems") state.tab = state.earlierTab;
  state.failed = failed;
  const fresh = !location.hash;
  setPaneCount(state.count);
  drawDrawer();
  const located = data.problems.find((problem) => problem.severity === "error" && problem.file);
  if (fresh && located) showProblem(located);
  else if (fresh && entries.length) chooseFunction(entries[0][0]);
  if (data.watch) poll();
}

start();
