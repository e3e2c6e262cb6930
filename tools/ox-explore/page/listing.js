// Turns each stage's text into a listing: the rows to show, each with the places in the source
// that it comes from, innermost first. A place is "file:line". Location markup is left out.
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);

function splitLines(text) {
  const lines = text.replace(/^\uFEFF/, "").split(/\r?\n/);
  if (lines.at(-1) === "") lines.pop();
  return lines;
}

// Tools spell one file in several ways: as given, or joined to a folder.
const knownFiles = [data.input.name, ...data.sources.map((source) => source.name)];
const fileNames = new Map();
function placeOf(file, line) {
  if (!fileNames.has(file)) {
    const bare = (path) => path.replace(/^(\.\.?\/)+/, "").replaceAll("/./", "/");
    const within = (a, b) => ("/" + bare(a)).endsWith("/" + bare(b));
    const like = (known) => within(known, file) || within(file, known);
    fileNames.set(file, knownFiles.includes(file) ? file : (knownFiles.find(like) ?? file));
  }
  return `${fileNames.get(file)}:${line}`;
}
const fileOf = (place) => place.slice(0, place.lastIndexOf(":"));
const shortPlace = (place) => place.slice(place.lastIndexOf("/") + 1);

// Undoes the escapes of a quoted name: \XX in IR, \ooo in PTX.
function unquote(text, octal) {
  if (!text.includes("\\")) return text;
  const byte = (digits) => "%" + parseInt(digits, octal ? 8 : 16).toString(16).padStart(2, "0");
  const escapes = octal ? /\\([0-7]{3})|\\(.)|%/g : /\\([0-9A-Fa-f]{2})|\\(.)|%/g;
  const encode = (all, digits, one) => (digits ? byte(digits) : encodeURIComponent(one ?? all));
  try {
    return decodeURIComponent(text.replace(escapes, encode));
  } catch {
    return text;
  }
}

function readSource(text, file) {
  return splitLines(text).map((line, i) => ({ text: line, places: [`${file}:${i + 1}`] }));
}

// Splits a line of .oxir into its text and the contents of its last loc(...).
function cutLocations(line) {
  if (!line.includes("loc(")) return [line, ""];
  let text = "", location = "", from = 0, start = 0, depth = 0;
  for (const token of line.matchAll(/"(?:[^"\\]|\\.)*"|\/\/.*| ?(?<![\w.$])loc\(|[()]/g)) {
    if (!depth && token[0].endsWith("loc(")) {
      text += line.slice(from, token.index);
      [start, depth] = [token.index, 1];
    } else if (depth && token[0].endsWith("(")) {
      depth++;
    } else if (depth && token[0] === ")" && --depth === 0) {
      location = line.slice(start, (from = token.index + 1));
    }
  }
  return depth ? [line, ""] : [text + line.slice(from), location];
}

// The input is shown as it was written; a line of it without a location stands for itself.
function readOxir(text, file) {
  const aliases = new Map(), resolved = new Map();
  for (const [, name, value] of text.matchAll(/^(#[\w.$]+) *= *(loc\(.*)$/gm))
    aliases.set(name, value);
  const placesOf = (location) => {
    if (resolved.has(location)) return resolved.get(location);
    resolved.set(location, []);
    const found = [...location.matchAll(/"((?:[^"\\]|\\.)*)"(?::(\d+))?|#[\w.$]+/g)].flatMap(
      ([all, name, line]) =>
        line ? [placeOf(unquote(name), line)] : placesOf(aliases.get(all) ?? ""));
    resolved.set(location, [...new Set(found)]);
    return resolved.get(location);
  };
  return splitLines(text).flatMap((line, i) => {
    const isAlias = /^#[\w.$]+ *= *loc\(/.test(line);
    if (isAlias && !file) return [];
    const [shown, location] = isAlias ? [line, ""] : cutLocations(line);
    const places = placesOf(location);
    if (!file) return [{ text: shown, places }];
    return [{ text: line, places: [...places, `${file}:${i + 1}`] }];
  });
}

function readLlvm(text, file) {
  const nodes = new Map(), resolved = new Map();
  for (const [, id, body] of text.matchAll(/^!(\d+) = (?:distinct )?(!DI.*)$/gm)) nodes.set(id, body);
  const field = (id, name) => nodes.get(id)?.match(`[( ]${name}: !?(\\d+)`)?.[1];
  const placesOf = (id) => {
    if (resolved.has(id)) return resolved.get(id);
    const places = [];
    for (let at = id; at && places.length < 64; at = field(at, "inlinedAt")) {
      const fileNode = nodes.get(field(at, "file") ?? field(field(at, "scope"), "file"));
      const name = fileNode?.match(/filename: "([^"]*)"/)?.[1], line = field(at, "line") ?? 0;
      places.push(name && line > 0 ? placeOf(unquote(name), line) : null);
    }
    resolved.set(id, places.filter(Boolean));
    return resolved.get(id);
  };
  return splitLines(text).flatMap((line, i) => {
    const [attachment = "", id, spelt] = line.match(/,? !dbg !(?:(\d+)|(DILocation\([^()]*\)))/) ?? [];
    if (spelt) nodes.set(spelt, spelt);
    const places = placesOf(id ?? spelt);
    if (file) return [{ text: line, places: [...places, `${file}:${i + 1}`] }];
    if (/^!(\d+ = (distinct )?!DI|llvm\.dbg\.cu)/.test(line)) return [];
    return [{ text: line.replace(attachment, ""), places }];
  });
}

function readPtx(text) {
  const files = new Map(), rows = [], callers = new Map();
  for (const [, id, name] of text.matchAll(/^\s*\.file\s+(\d+)\s+(?:"[^"]*"\s+)?"(.*)"/gm))
    files.set(id, unquote(name, true));
  let places = [], skipping = false;
  for (const line of splitLines(text)) {
    const loc = line.match(/^\s*\.loc\s+((\d+) (\d+) \d+)(?:.*inlined_at (\d+ \d+ \d+))?/);
    if (loc) {
      const own = loc[3] > 0 ? [placeOf(files.get(loc[2]) ?? "?", loc[3])] : [];
      callers.set(loc[1], (places = [...own, ...(callers.get(loc[4]) ?? [])]));
    } else if (skipping || /^\s*\.section\s+\.debug/.test(line)) {
      skipping = !line.includes("}");
    } else if (!/^\s*\.file\s|^\$L__(tmp|func_begin|func_end)\d+:/.test(line)) {
      if (/^\.[\w .]*(entry|func)\b/.test(line)) places = [];
      const shown = line.replace(/^\t([^\t]*?) *\t/, (_, head) => `  ${head.padEnd(17)} `).replaceAll("\t", "  ");
      if (line || rows.at(-1)?.text)
        rows.push({ text: shown, places: /^\s+[^.\s/]/.test(line) ? places : [] });
    }
  }
  return rows;
}

function readSass(text) {
  const rows = [];
  let places = [], chain = false;
  for (const line of splitLines(text)) {
    if (line.includes("//## File")) {
      const found = [...line.matchAll(/"(.*?)", line (\d+)/g)].filter((match) => match[2] > 0);
      places = [...new Set([...(chain ? places : []), ...found.map((m) => placeOf(m[1], m[2]))])];
      chain = line.includes("inlined at");
    } else if (/^\s*\/\*[0-9a-f]+\*\//.test(line)) {
      const shown = line.trim().replace(/^\/\*(\w+)\*\/\s+(@\S+)?\s*/,
        (_, address, guard = "") => `${address} ${guard.padStart(5)} `);
      rows.push({ text: shown, places: /\bNOP\b/.test(line) ? [] : places });
    } else if (/^(?!\.text\.)\S+:$|^\s*\.target/.test(line)) {
      if (!line.startsWith(".L") && rows.length) rows.push({ text: "", places: (places = []) });
      rows.push({ text: line.trim(), places: [] });
    }
  }
  return rows;
}

const readers = { source: readSource, oxir: readOxir, llvm: readLlvm, ptx: readPtx, sass: readSass };

// Rows get their numbers, and each message about one of a file's lines gets rows below that line.
function makeListing(rows, language, file) {
  const messages = new Map();
  for (const problem of data.problems) {
    if (!file || !problem.file) continue;
    const place = placeOf(problem.file, problem.line);
    messages.set(place, [...(messages.get(place) ?? []), problem]);
  }
  const all = [];
  rows.forEach((row, i) => {
    row.number ??= i + 1;
    all.push(row);
    const place = `${file}:${Math.min(i + 1, rows.length)}`;
    const past = i + 1 === rows.length ? messages.get(`${file}:${i + 2}`) : null;
    for (const { severity, message } of [...(messages.get(place) ?? []), ...(past ?? [])])
      for (const text of splitLines(`^ ${severity}: ${message}`))
        all.push({ text, places: [place], style: `message ${severity}` });
  });
  const width = all.reduce((most, row) => Math.max(most, row.text.length), 0);
  return { rows: all, language, width, lines: rows.length };
}

// LLVM's PTX does not say where a line was inlined, but its IR does. Where all the copies of a line
// agree on a caller, that caller is taken.
function addCallers(rows, optimised) {
  const chains = new Map();
  for (const { places } of listingOf(optimised).rows)
    chains.set(places[0], chains.get(places[0])?.filter((one) => places.includes(one)) ?? places);
  for (const row of rows) if (row.places.length === 1) row.places = chains.get(row.places[0]) ?? row.places;
}

const listings = new Map();
function listingOf(stage) {
  const key = `${stage.text} ${stage.language} ${stage.file}`;
  if (!listings.has(key)) {
    const rows = readers[stage.language](data.texts[stage.text], stage.file);
    if (stage.optimised) addCallers(rows, stage.optimised);
    listings.set(key, makeListing(rows, stage.language, stage.file));
  }
  return listings.get(key);
}
