// One pane: a stage picker above a listing or a graph. Only the rows in sight are in the document,
// so the length of a listing does not matter.

const ROW_HEIGHT = 18, SPARE_ROWS = 12;

function bandColour(place) {
  const line = Number(place.slice(place.lastIndexOf(":") + 1));
  return `hsl(${(line * 137 + fileOf(place).length * 31) % 360} 60% 58% / 0.6)`;
}

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

function fillSelect(select, entries, value) {
  select.replaceChildren(...entries.map(([key, label]) => new Option(label, key)));
  select.value = value;
}

class Pane {
  // `saved` is this pane's part of the page's state: stage, build, diff, row, top and left.
  constructor(saved) {
    this.saved = saved;
    const picker = (className, ariaLabel, change) =>
      make("select", { className, ariaLabel, onchange: (event) => change(event.target.value) });
    this.stages = picker("stage", "Stage", (stage) => this.change({ stage }));
    this.builds = picker("build", "Target", (build) => this.change({ build: Number(build) }));
    this.diff = make("button", { className: "diff", title: "What this pass changed (d)" }, "Diff");
    this.diff.onclick = () => this.change({ diff: !saved.diff });
    this.about = make("span", { className: "about" });
    this.sheet = make("div", { className: "sheet", onclick: (event) => this.click(event) });
    this.view = make("div", { className: "view", tabIndex: 0, onscroll: () => this.scrolled() });
    this.marks = make("canvas", { className: "marks", width: 1, height: 400 });
    const bar = make("div", { className: "bar" }, this.stages, this.builds, this.diff, this.about);
    this.element = make("section", { className: "pane" }, bar, this.view, this.marks);
    for (const type of ["focusin", "pointerdown"])
      this.element.addEventListener(type, () => activate(this));
    new ResizeObserver(() => this.draw()).observe(this.view);
  }

  change(changes) {
    const sameStage = !("stage" in changes || "diff" in changes);
    Object.assign(this.saved, { row: -1 }, sameStage ? {} : { top: 0, left: 0 }, changes);
    this.show();
    if (!this.reveal()) this.goToFunction();
    saveState();
  }

  step(by) {
    const ids = [...this.stages.options].map((option) => option.value);
    const stage = ids[ids.indexOf(this.stage.id) + by];
    if (stage) this.change({ stage });
  }

  show() {
    const { saved } = this, build = data.builds[saved.build] ?? data.builds[0];
    const stages = stagesOf(build);
    const stage = (this.stage = stages.find((one) => one.id === saved.stage) ?? build.last);
    fillSelect(this.stages, stages.map((one) => [one.id, one.title]), stage.id);
    fillSelect(this.builds, data.builds.map((one, i) => [i, one.label]), data.builds.indexOf(build));
    this.builds.hidden = data.builds.length < 2 || !build.stages.includes(stage);
    this.diff.hidden = !stage.before;
    this.diff.ariaPressed = String(Boolean(saved.diff));
    this.listing = "text" in stage ? listingOf(stage) : null;
    if (stage.before && saved.diff)
      this.listing = stage.diff ??= diffListing(listingOf(stage.before), this.listing);
    this.about.textContent = [
      this.listing && counted(this.listing.lines, "line"),
      stage.ms !== undefined && `${stage.ms.toFixed(stage.ms < 10 ? 3 : 0)} ms`,
    ].filter(Boolean).join(" · ");
    this.view.ariaLabel = stage.title;
    this.view.replaceChildren(this.listing ? this.layOut() : this.graphOrNotice());
    const middle = (this.view.scrollWidth - this.view.clientWidth) / 2;
    this.view.scrollTo(saved.left || (stage.graphs ? middle : 0), saved.top ?? 0);
    this.refresh();
  }

  layOut() {
    const { rows, width, lines } = this.listing, digits = String(lines).length + 3;
    this.sheet.style.height = `${(rows.length + 1) * ROW_HEIGHT}px`;
    this.sheet.style.width = `${Math.min(width, LONGEST_SHOWN) + digits + 12}ch`;
    this.sheet.style.setProperty("--gutter", `${digits}ch`);
    return this.sheet;
  }

  graphOrNotice() {
    const notice = (text) => make("p", { className: "notice" }, text);
    if (!this.stage.graphs) return notice(this.stage.missing);
    const { graphs } = this.stage;
    const graph = graphs.find((one) => one.name === state.kernel) ?? graphs[0];
    this.about.textContent = graph ? `@${graph.name} · double-click to fit` : "";
    if (!graph || graph.missing) return notice(graph?.missing ?? "There are no functions.");
    const parsed = new DOMParser().parseFromString(data.texts[graph.text], "image/svg+xml");
    const svg = document.importNode(parsed.documentElement, true);
    svg.ondblclick = () => svg.classList.toggle("fitted");
    for (const node of svg.querySelectorAll(".node")) {
      const tip = node.querySelector("a")?.getAttribute("xlink:title") ?? "";
      node.places = [...tip.matchAll(/(.+):(\d+)/g)].map(([, file, line]) => placeOf(file, line));
      node.onclick = () => select(node.places[0], this);
    }
    return svg;
  }

  isLinked(row) {
    return row.places.includes(state.place);
  }

  // Shows a new selection or search.
  refresh() {
    const rows = this.listing?.rows ?? [], canvas = this.marks.getContext("2d");
    const colour = (name) => getComputedStyle(this.marks).getPropertyValue(name);
    const [error, mark] = [colour("--error"), colour("--mark")];
    canvas.clearRect(0, 0, 1, 400);
    const span = Math.max(rows.length, this.view.clientHeight / ROW_HEIGHT);
    rows.forEach((row, i) => {
      const wrong = row.style === "message error";
      if (!wrong && !this.isLinked(row)) return;
      canvas.fillStyle = wrong ? error : mark;
      canvas.fillRect(0, Math.floor((400 * i) / span), 1, Math.max(2, 400 / span));
    });
    for (const node of this.view.querySelectorAll(".node"))
      node.classList.toggle("linked", this.isLinked(node));
    this.drawn = new Map();
    this.sheet.replaceChildren();
    this.draw();
  }

  makeRow(index) {
    const row = this.listing.rows[index], plain = /message|gap/.test(row.style ?? "");
    const element = make("div", { className: `row ${row.style ?? ""}`, index });
    element.classList.toggle("linked", !plain && this.isLinked(row));
    element.classList.toggle("current", !plain && index === this.saved.row);
    element.dataset.number = row.number ?? "";
    element.style.top = `${index * ROW_HEIGHT}px`;
    const place = mainPlace(row.places);
    if (place && row.text.trim()) element.style.setProperty("--band", bandColour(place));
    paint(element, row.text, plain ? null : this.listing.language, state.query.toLowerCase());
    return element;
  }

  draw() {
    if (!this.listing) return;
    const { scrollTop, clientHeight } = this.view;
    const first = Math.max(0, Math.floor(scrollTop / ROW_HEIGHT) - SPARE_ROWS);
    const end = Math.min(this.listing.rows.length, (scrollTop + clientHeight) / ROW_HEIGHT + SPARE_ROWS);
    for (const [index, element] of this.drawn)
      if ((index < first || index >= end) && this.drawn.delete(index)) element.remove();
    // Rows stay in order in the document, so that selecting text and copying it work.
    const top = this.sheet.firstChild;
    for (let index = first; index < end; index++) {
      if (this.drawn.has(index)) continue;
      this.drawn.set(index, this.makeRow(index));
      this.sheet.insertBefore(this.drawn.get(index), top && index < top.index ? top : null);
    }
  }

  scrolled() {
    if (!this.element.isConnected) return;
    Object.assign(this.saved, { top: this.view.scrollTop, left: this.view.scrollLeft });
    this.draw();
    saveState();
  }

  // Brings a row into sight, `share` of the way down, unless it is there.
  scrollToRow(index, share = 0.35) {
    const y = index * ROW_HEIGHT, { scrollTop, clientHeight } = this.view;
    if (y < scrollTop || y + 2 * ROW_HEIGHT > scrollTop + clientHeight)
      this.view.scrollTop = y - share * (clientHeight - 2 * ROW_HEIGHT);
    this.scrolled();
  }

  reveal() {
    this.view.querySelector(".node.linked")?.scrollIntoView({ block: "nearest", inline: "nearest" });
    const index = this.listing?.rows.findIndex((row) => this.isLinked(row)) ?? -1;
    if (index >= 0) this.scrollToRow(index);
    return index >= 0;
  }

  click(event) {
    const row = event.target.closest(".row");
    if (row && getSelection().isCollapsed) this.choose(row.index);
  }

  choose(index, share) {
    if (!this.listing?.rows.length) return;
    this.saved.row = Math.max(0, Math.min(index, this.listing.rows.length - 1));
    this.scrollToRow(this.saved.row, share);
    select(mainPlace(this.listing.rows[this.saved.row].places), this);
  }

  move(by) {
    const rows = this.listing?.rows ?? [];
    let from = this.saved.row;
    if (from < 0) from = rows.findIndex((row) => this.isLinked(row));
    if (from < 0) from = Math.floor(this.view.scrollTop / ROW_HEIGHT) - 1;
    this.choose(from + by, by > 0 ? 1 : 0);
  }

  goToFunction() {
    const chosen = functions.find((one) => one.name === state.kernel);
    if (this.stage.graphs) this.show();
    if (!chosen || !this.listing) return;
    const defines = (text) => {
      const [, quoted, bare] = text.match(/^(?:define |\s*\w+\.(?:func|kernel) )[^@]*@(?:"((?:[^"\\]|\\.)*)"|([\w.$-]+))/) ?? [];
      const name = quoted ? unquote(quoted) : (bare ?? text.match(PTX_FUNCTION)?.[1]);
      return name === chosen.name || name === chosen.ptx || text === `${chosen.ptx}:`;
    };
    const place = chosen.file ? placeOf(chosen.file, chosen.line) : chosen.place, { rows } = this.listing;
    let index = rows.findLastIndex((row) => defines(row.text));
    if (index < 0) index = rows.findIndex((row) => row.places.includes(place));
    if (index >= 0) this.view.scrollTop = Math.max(0, index - 1) * ROW_HEIGHT;
    this.scrolled();
  }
}
