// Listens to Node's own runner in each test file's process, so its reporters stay the user's.
"use strict";
const { Readable } = require("stream");

const isFileOfRun = Boolean(process.env.NODE_TEST_CONTEXT);
const hasOption = (pattern) => pattern.test(process.execArgv.join(" "));

function listen(events, recorderOf) {
  const titles = [];
  const onEnd = (outcome) => (test) => {
    const { error, type } = test.details || {};
    // A group has only its tests' results, unless it fails by itself.
    if (type === "suite" && (!error || error.failureType === "subtestsFailed")) return;
    const isSkipped = [test.skip, test.todo, test.expectFailure].some((mark) => mark || mark === "");
    const cause = error && (error.cause || error);
    const raised = error && error.failureType === "subtestsFailed" ? "AssertionError" : "";
    const name = [...titles.slice(0, test.nesting), test.name];
    recorderOf(test.file)(name, isSkipped ? "skipped" : outcome, cause, raised);
  };
  events.on("test:start", (test) => titles.splice(test.nesting, Infinity, test.name));
  events.on("test:pass", onEnd("passed"));
  events.on("test:fail", onEnd("failed"));
}

// Node offers no handle on the stream of its events, so this notices the stream's first one.
function awaitEvents(onFound) {
  const inherited = Object.getPrototypeOf(Readable.prototype);
  const emit = function (type) {
    if (typeof type === "string" && type.startsWith("test:") && this.constructor.name === "TestsStream") {
      delete Readable.prototype.emit;
      try {
        onFound(this);
      } catch (_) {
        // The tests run unrecorded.
      }
    }
    return inherited.emit.apply(this, arguments);
  };
  Object.defineProperty(Readable.prototype, "emit", { value: emit, configurable: true, writable: true });
}

function recordFileOfRun() {
  const { enterRunner, fileRecorder, isSelected } = require("./recorder.cjs");
  const file = process.argv[1];
  if (!isSelected(file)) process.exit(0);
  enterRunner();
  const write = fileRecorder(file);
  let hasTests = false;
  let hasFailure = false;
  let uncaught;
  awaitEvents((events) => {
    hasTests = true;
    events.on("test:fail", () => (hasFailure = true));
    listen(events, () => write);
  });
  process.on("uncaughtExceptionMonitor", (error) => (uncaught = uncaught || error));
  process.on("exit", (status) => {
    if (status && !hasFailure) write([], "failed", uncaught || `It exited with status ${status}.`);
    // Node counts a plain script that ends well as one test.
    else if (!hasTests) write([require("path").basename(file)], "passed");
  });
}

// As with `node dates.test.js`, or a script that calls run().
function recordThisProcess(events) {
  if (process.env.COMPOUND_INSIDE_RUNNER) return;
  const { enterRunner, fileRecorder } = require("./recorder.cjs");
  enterRunner();
  const recorders = new Map();
  listen(events, (file = process.argv[1]) => {
    if (!recorders.has(file)) recorders.set(file, fileRecorder(file, false));
    return recorders.get(file);
  });
}

module.exports = () => {
  if (isFileOfRun) recordFileOfRun();
  else if (!hasOption(/--test( |$)/) || hasOption(/test-isolation[= ]none/)) awaitEvents(recordThisProcess);
};
