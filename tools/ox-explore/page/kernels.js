// What each kernel uses, the occupancy that this allows, and the accesses that may be slow.

// For each architecture: warps, blocks and KiB of shared memory on one multiprocessor.
const MULTIPROCESSORS = {
  80: [64, 32, 164], 86: [48, 16, 100], 87: [48, 16, 164], 88: [48, 16, 100], 89: [48, 24, 100],
  90: [64, 32, 228], 100: [64, 32, 228], 101: [48, 24, 228], 103: [64, 32, 228],
  110: [48, 24, 228], 120: [48, 24, 100], 121: [48, 24, 100],
};

// Registers go to warps in units of 256, from four files of 16384. Shared memory goes to blocks in
// units of 128 bytes, and the driver adds 1 KiB to each.
function occupancy(arch, registers, shared, threads) {
  const limits = MULTIPROCESSORS[arch.match(/\d+/)?.[0]];
  if (!limits) return null;
  const [maxWarps, maxBlocks, sharedKiB] = limits;
  const roundUp = (size, unit) => Math.ceil(size / unit) * unit, warps = Math.ceil(threads / 32);
  const allowed = {
    warps: Math.floor(maxWarps / warps),
    blocks: maxBlocks,
    registers: Math.floor((4 * Math.floor(16384 / roundUp(registers * 32, 256))) / warps),
    "shared memory": Math.floor((sharedKiB * 1024) / roundUp(shared + 1024, 128)),
  };
  const blocks = Math.min(...Object.values(allowed));
  const limit = Object.keys(allowed).find((name) => allowed[name] === blocks);
  return { blocks, limit, share: (blocks * warps) / maxWarps };
}

const PTX_FUNCTION = /^\.[\w .]*?(?:entry|func)\s+(?:\([^)]*\)\s*)?([\w$]+)/;
const PTX_ACCESS = /^\s+(?:@\S+\s+)?((?:ld|ldu|st|atom|red)\.\S+)/;
const SASS_ACCESS = /^\w+ +(?:@\S+ )?(?:(LDL|STL)|LD|ST|ATOM)\b/;

// For each function in PTX: its accesses by kind and place, whom it names, and its block size.
function scanPtx(rows) {
  const functions = new Map();
  let current = null;
  for (const { text, places } of rows) {
    const name = text.match(PTX_FUNCTION)?.[1], access = text.match(PTX_ACCESS)?.[1];
    if (current && !name) current.place ??= places.at(-1);
    const size = text.match(/^\.(?:reqntid|maxntid) (.*)/)?.[1];
    if (name) {
      functions.set(name, (current = { entry: text.includes(".entry"), accesses: [], callees: [] }));
    } else if (current && size) {
      current.threads = size.split(",").reduce((product, one) => product * one, 1);
    } else if (current && access && !/\.(global|shared|const|param)/.test(access)) {
      current.accesses.push([access.includes(".local") ? "local" : "generic", places]);
    } else if (current) {
      const callee = text.match(/^\s+(?:call\S*\s+(?:\(\w+\),\s*)?)?([\w$]+),\s*(?:\(.*)?$/)?.[1];
      if (callee) current.callees.push(callee);
    }
  }
  return functions;
}

// SASS shows the spills too, and no access that ptxas removed.
function scanSass(rows) {
  const accesses = new Map();
  let current = [];
  for (const { text, places } of rows) {
    const access = text.match(SASS_ACCESS);
    if (/^(?!\$\S+\$)[\w$]+:$/.test(text)) accesses.set(text.slice(0, -1), (current = []));
    else if (access) current.push([access[1] ? "local" : "generic", places]);
  }
  return accesses;
}

function accessesInPtx(functions, name) {
  const reached = new Set([name]);
  for (const caller of reached) functions.get(caller)?.callees.forEach((one) => reached.add(one));
  return [...reached].flatMap((one) => functions.get(one)?.accesses ?? []);
}

function readResources(log) {
  const resources = new Map();
  for (const part of log.split("Compiling entry function '").slice(1)) {
    const number = (pattern) => Number(part.match(pattern)?.[1] ?? 0);
    resources.set(part.slice(0, part.indexOf("'")), {
      registers: number(/Used (\d+) registers/),
      shared: number(/(\d+) bytes smem/),
      stack: number(/(\d+) bytes cumulative stack/) || number(/(\d+) bytes stack frame/),
      spillStores: number(/(\d+) bytes spill stores/),
      spillLoads: number(/(\d+) bytes spill loads/),
    });
  }
  return resources;
}

function kernelsOf(build) {
  if (build.kernels) return build.kernels;
  const rowsOf = (language) => {
    const stage = build.stages.find((one) => one.language === language && "text" in one);
    return stage ? listingOf(stage).rows : [];
  };
  const functions = scanPtx(rowsOf("ptx")), sass = scanSass(rowsOf("sass"));
  const resources = readResources(build.resources ?? "");
  build.kernels = [...functions].filter(([, one]) => one.entry).map(([name, one]) => ({
    name,
    place: one.place,
    threads: one.threads,
    accesses: sass.get(name) ?? accessesInPtx(functions, name),
    ...resources.get(name),
  }));
  return build.kernels;
}
