// Boots a simulated board on MicroPython's WebAssembly build, whose integers are a board's.
// Arguments: the npm prefix, the board's setup as JSON, and the folders of the packages to load.
import fs from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";

const [prefix, text, ...packages] = process.argv.slice(2);
const setup = JSON.parse(text);
const build = "node_modules/@micropython/micropython-webassembly-pyscript/micropython.mjs";
const { loadMicroPython } = await import(pathToFileURL(path.join(prefix, build)));
const { FS, runPython } = await loadMicroPython();

for (const folder of packages) {
  for (const name of fs.readdirSync(folder, { recursive: true })) {
    if (!name.endsWith(".py")) continue;
    const target = path.posix.join("/lib", path.basename(folder), name);
    FS.mkdirTree(path.posix.dirname(target));
    FS.writeFile(target, fs.readFileSync(path.join(folder, name)));
  }
}

// A device, because calling JavaScript from Python would allocate.
const device = FS.makedev(64, 0);
FS.registerDevice(device, {
  read: (_, buffer, offset, length) => fs.readSync(setup.source, buffer, offset, length),
  write: (_, buffer, offset, length) => fs.writeSync(setup.sink, buffer, offset, length),
});
FS.mkdev("/dev/rig", device);

const onBoard = { ...setup, source: "/dev/rig", sink: "/dev/rig", flash: null };
runPython(`
import sys
assert sys.maxsize == 2**31 - 1
from onboard.lockstep import run
run(${JSON.stringify(JSON.stringify(onBoard))})
`);
