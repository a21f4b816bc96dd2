// Every Node that a check starts loads this file. It waits for a test runner to show itself.
"use strict";

function watch() {
  const Module = require("module");
  const load = Module._load;
  Module._load = function (request, parent) {
    const exported = load.apply(this, arguments);
    if (request === "@jest/core") return hooked("./for-jest.cjs", exported);
    const isMocha = request === "./runner" && /\/mocha\/lib\/mocha\.js$/.test(parent && parent.filename);
    return isMocha ? hooked("./for-mocha.cjs", exported, parent) : exported;
  };
  if (/\/(\.bin\/vitest|vitest\/vitest\.mjs)$/.test(process.argv[1])) {
    require("./for-vitest.cjs")();
  } else if (require("worker_threads").isMainThread) {
    require("./for-node-test.cjs")();
  }
}

// A version of the runner that the hook does not fit runs unrecorded.
function hooked(hook, exported, parent) {
  try {
    return require(hook)(exported, parent);
  } catch (_) {
    return exported;
  }
}

try {
  if (process.env.COMPOUND_RECORDING && !process.env.COMPOUND_INSIDE_RUNNER) watch();
} catch (_) {
  // The program runs unrecorded.
}
