// Listens to Mocha's runner, so its reporter stays the user's.
"use strict";
const { enterRunner, fileRecorder, isSelected, selection } = require("./recorder.cjs");

function testsIn(suite) {
  return [].concat(suite.tests || [], ...(suite.suites || []).map(testsIn));
}

function listen(runner) {
  const recorders = new Map();
  const write = (test, outcome, error) => {
    if (!recorders.has(test.file)) recorders.set(test.file, fileRecorder(test.file));
    recorders.get(test.file)(test.titlePath(), outcome, error);
  };
  runner.on("pass", (test) => write(test, "passed"));
  runner.on("pending", (test) => write(test, "skipped"));
  runner.on("fail", (failed, error) => {
    // After a hook fails, Mocha leaves out the rest of its group.
    const left = failed.type === "hook" ? testsIn(failed.parent).filter((t) => !t.state && !t.pending) : [];
    for (const test of left.length ? left : [failed]) write(test, "failed", error);
  });
}

function hook(Mocha) {
  const { loadFilesAsync, run } = Mocha.prototype;
  let isOurs = false;
  const start = (mocha) => {
    if (mocha.isWorker || (mocha.options || {}).isWorker || process.env.COMPOUND_INSIDE_RUNNER) return;
    enterRunner();
    isOurs = mocha;
    if (!selection) return;
    const setUpFiles = [].concat(mocha.options.file || []);
    const isSetUp = (file) => setUpFiles.some((name) => file === require("path").resolve(name));
    mocha.files = mocha.files.filter((file) => isSelected(file) || isSetUp(file));
    mocha.options.failZero = false;
  };
  Mocha.prototype.loadFilesAsync = function (...args) {
    start(this);
    if (isOurs !== this) return loadFilesAsync.apply(this, args);
    let loading;
    this.suite.on("pre-require", (_, file) => (loading = file));
    return loadFilesAsync.apply(this, args).catch((error) => {
      fileRecorder(loading)([], "failed", error);
      throw error;
    });
  };
  Mocha.prototype.run = function (...args) {
    start(this);
    const runner = run.apply(this, args);
    if (isOurs === this) listen(runner);
    return runner;
  };
}

// This is called while mocha.js loads its runner, before it has defined its own methods.
module.exports = (Runner, mochaModule) => {
  let isLoaded = false;
  Object.defineProperty(mochaModule, "loaded", {
    get: () => isLoaded,
    set(value) {
      isLoaded = value;
      if (value && mochaModule.exports.prototype) hook(mochaModule.exports);
    },
  });
  return Runner;
};
