// Joins Vitest's reporters from inside, since `--reporter` would replace those of its config.
"use strict";
const { realpathSync } = require("fs");
const Module = require("module");
const { pathToFileURL } = require("url");
const { enterRunner, fileRecorder, isSelected, selection, titlePattern } = require("./recorder.cjs");

const joined = new WeakSet();

function record(vitest) {
  for (const file of vitest.state.getFiles()) {
    const write = fileRecorder(file.filepath);
    const errors = errorsOf(file);
    if (errors.length) write([], "failed", errors[0]);
    for (const task of file.tasks) recordTask(write, task, [], errors);
  }
}

function errorsOf(task) {
  return (task.result && task.result.state === "fail" && task.result.errors) || [];
}

// `inherited` are the errors of the hooks around it, after which Vitest calls a test skipped.
function recordTask(write, task, groups, inherited) {
  const titles = [...groups, task.name];
  const errors = [...errorsOf(task), ...inherited];
  if (task.tasks) {
    if (!task.tasks.length && errorsOf(task).length) write(titles, "failed", errors[0]);
    for (const member of task.tasks) recordTask(write, member, titles, errors);
  } else if (errors.length) {
    // Some matchers throw a plain Error.
    const raised = /^(expect|Snapshot)/.test(errors[0].message) ? "AssertionError" : "";
    write(titles, "failed", errors[0], raised);
  } else {
    write(titles, task.result && task.result.state === "pass" && !task.fails ? "passed" : "skipped");
  }
}

function narrow(vitest) {
  const [owner, method] = vitest.specifications
    ? [vitest.specifications, "getRelevantTestSpecifications"]
    : [vitest, "filterTestsBySource"];
  const find = owner[method].bind(owner);
  owner[method] = async (...args) =>
    (await find(...args)).filter((found) => isSelected(found.moduleId || found[1]));
  vitest.config.passWithNoTests = true;
  if (titlePattern() && !vitest.config.testNamePattern) {
    vitest.configOverride.testNamePattern = new RegExp(titlePattern());
  }
  // A part of the suite cannot reach the coverage that is asked of the whole.
  if (vitest.coverageProvider) vitest.coverageProvider.options.thresholds = undefined;
}

function quietly(action) {
  try {
    action();
  } catch (_) {
    // A version that this does not fit runs as it would have.
  }
}

function join(vitest) {
  if (joined.has(vitest)) return;
  joined.add(vitest);
  const onEnd = () => quietly(() => record(vitest));
  vitest.reporters.push({ onFinished: onEnd, onTestRunEnd: onEnd });
  // A run with a failure fails either way, and this way one failure hides no other test.
  for (const { config } of [vitest, ...vitest.projects]) config.bail = 0;
  if (selection) narrow(vitest);
}

// Each built-in reporter is handed the running Vitest, and so is the sequencer, though later.
async function prepare(program) {
  const part = (name) => import(new URL(`dist/${name}.js`, pathToFileURL(program)));
  const node = await part("node");
  const { ReportersMap } = node.ReportersMap ? node : await part("reporters");
  for (const { prototype } of Object.values(ReportersMap)) {
    const { onInit } = prototype;
    prototype.onInit = function (vitest) {
      quietly(() => join(vitest));
      return onInit && onInit.call(this, vitest);
    };
  }
  const { sort } = node.BaseSequencer.prototype;
  node.BaseSequencer.prototype.sort = function (files) {
    quietly(() => join(this.ctx));
    return sort.call(this, files.filter((found) => isSelected(found.moduleId || found[1])));
  };
}

module.exports = () => {
  const { runMain } = Module;
  enterRunner();
  Module.runMain = function (...args) {
    const start = () => runMain.apply(this, args);
    prepare(realpathSync(process.argv[1])).then(start, start);
  };
};
