// Wraps the function that runs Jest, so its options for reporters stay the user's.
"use strict";
const { enterRunner, fileRecorder, isSelected, selection, titlePattern } = require("./recorder.cjs");

const OUTCOMES = { passed: "passed", failed: "failed" };

function record(results) {
  for (const file of results.testResults) {
    const write = fileRecorder(file.testFilePath);
    if (file.testExecError) write([], "failed", loadFailure(file));
    for (const test of file.testResults) {
      const isExpectedToFail = test.failing && test.status === "passed";
      const outcome = (!isExpectedToFail && OUTCOMES[test.status]) || "skipped";
      write([...test.ancestorTitles, test.title], outcome, test.failureMessages.join("\n"));
    }
  }
}

function loadFailure({ failureMessage, testExecError }) {
  const text = failureMessage || testExecError.message || "";
  return text.replace(/^.*Test suite failed to run.*\n+/, "").replace(/^ {4}/gm, "");
}

function narrow(core, argv) {
  const { getTestPaths } = core.SearchSource.prototype;
  core.SearchSource.prototype.getTestPaths = async function (...args) {
    const found = await getTestPaths.apply(this, args);
    return { ...found, tests: found.tests.filter((test) => isSelected(test.path)) };
  };
  const testNamePattern = argv.testNamePattern || titlePattern();
  // A part of the suite cannot reach the coverage that is asked of the whole.
  return { passWithNoTests: true, coverageThreshold: "{}", testNamePattern };
}

module.exports = (core) => ({
  __esModule: true,
  ...core,
  async runCLI(argv, ...rest) {
    if (process.env.COMPOUND_INSIDE_RUNNER) return core.runCLI(argv, ...rest);
    const leaveRunner = enterRunner();
    try {
      // A run with a failure fails either way, and this way one failure hides no other test.
      const options = { ...argv, bail: 0, ...(selection && narrow(core, argv)) };
      const ended = await core.runCLI(options, ...rest);
      try {
        record(ended.results);
      } catch (_) {
        // The run ends as it would have.
      }
      return ended;
    } finally {
      leaveRunner();
    }
  },
});
