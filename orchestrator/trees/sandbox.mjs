// Runs one shell line inside sandbox-runtime. Its own `srt` command always closes the network,
// which would cut the agent off from its model and setup from its packages; the library does not.
import { spawn } from "node:child_process";
import { constants } from "node:os";
import { pathToFileURL } from "node:url";

const [library, filesystem, line] = process.argv.slice(2);
const { SandboxManager } = await import(pathToFileURL(library).href);
const wrapped = await SandboxManager.wrapWithSandbox(line, undefined, {
  filesystem: JSON.parse(filesystem),
});
// The signal reaches the whole group. Staying alive lets us remove the mount points afterwards.
process.on("SIGTERM", () => {});
spawn(wrapped, { shell: true, stdio: "inherit" }).on("exit", (status, signal) => {
  SandboxManager.cleanupAfterCommand();
  process.exit(status ?? 128 + constants.signals[signal]);
});
