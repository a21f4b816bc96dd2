// Reads which tests are wanted, and writes their results. `records.py` describes both files.
"use strict";
// Taken now, since a test may replace them.
const { openSync, readFileSync, realpathSync, writeSync } = require("fs");
const { stringify } = JSON;
const path = require("path");

const LONGEST_MESSAGE = 8000;
const folder = process.env.COMPOUND_RECORDING;
const selection = JSON.parse(readFileSync(path.join(folder, "selection.json"), "utf8"));

function realPath(file) {
  try {
    return realpathSync(String(file).startsWith("file:") ? new URL(file) : file);
  } catch (_) {
    return "";
  }
}

function isSelected(file) {
  return !selection || realPath(file) in selection;
}

// Matches the end of each wanted test's full title. There is none if a whole file is wanted.
function titlePattern() {
  const files = Object.keys(selection || {}).filter((file) => /\.[cm]?[jt]sx?$/.test(file));
  const names = [].concat(...files.map((file) => selection[file]));
  if (!names.length || names.includes("")) return undefined;
  const titles = names.map((name) => name.split("::").pop().replace(/ #\d+$/, ""));
  return `(?:${titles.map((title) => title.replace(/[^\w\s]/g, escaped)).join("|")})(?: #\\d+)?$`;
}

function escaped(character) {
  return "\\u" + character.charCodeAt(0).toString(16).padStart(4, "0");
}

// The error first, and then the places that are the project's own.
function describe(error) {
  if (!error || typeof error !== "object") return withoutForeignPlaces(String(error));
  const places = String(error.stack || "").split("\n").filter((line) => /^\s+at /.test(line));
  // An error that came from another process may have its type only in its stack.
  const [type] = /^\w+Error\b/.exec(error.stack) || [error.name || "Error"];
  return withoutForeignPlaces([`${type}: ${error.message}`, ...places].join("\n"));
}

function withoutForeignPlaces(text) {
  const isForeign = (line) =>
    /^\s+at .*(node_modules|node:|<anonymous>\)?$)/.test(line) || line.includes(__dirname);
  return text.split("\n").filter((line) => !isForeign(line)).join("\n");
}

// From now on, any other runner that starts was started by a test. Such a program gets the
// variables that it would have had without a recording. Returns what undoes this.
function enterRunner() {
  const { PATH = "", NODE_OPTIONS = "" } = process.env;
  const launchers = path.join(path.dirname(__dirname), "launchers-");
  process.env.COMPOUND_INSIDE_RUNNER = "1";
  process.env.PATH = PATH.split(":").filter((entry) => !entry.startsWith(launchers)).join(":");
  process.env.NODE_OPTIONS = NODE_OPTIONS.replace(`--require "${__dirname}/preload.cjs"`, "").trim();
  return () => Object.assign(process.env, { PATH, NODE_OPTIONS, COMPOUND_INSIDE_RUNNER: "" });
}

let descriptor;

// For one run of one file, in which a repeated title gets a number.
function fileRecorder(file, selectable = true) {
  const seen = new Map();
  const real = realPath(file);
  return (titles, outcome, error = "", raised = "") => {
    const title = titles.join("::");
    seen.set(title, (seen.get(title) || 0) + 1);
    const name = title && seen.get(title) > 1 ? `${title} #${seen.get(title)}` : title;
    try {
      const message = describe(error).slice(0, LONGEST_MESSAGE);
      const record = { file: real, name, outcome, message, raised, selectable };
      descriptor = descriptor || openSync(path.join(folder, `${process.pid}.jsonl`), "a");
      // Half of a surrogate pair is no valid JSON to the reader.
      const whole = (_, value) => (typeof value === "string" ? Buffer.from(value).toString() : value);
      writeSync(descriptor, stringify(record, whole) + "\n");
    } catch (_) {
      // The run goes on without this result.
    }
  };
}

module.exports = { enterRunner, fileRecorder, isSelected, selection, titlePattern };
