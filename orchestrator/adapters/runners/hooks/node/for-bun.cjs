// Bun loads each test file that is not selected as if it were empty.
"use strict";
const { selection } = require("./recorder.cjs");

const wanted = Object.keys(selection).map((file) => file.replace(/[.*+?^${}()|[\]\\]/g, "\\$&"));
const filter = new RegExp(`^(?!(?:${wanted.join("|")})$).*[._](?:test|spec)\\.[cm]?[jt]sx?$`);

Bun.plugin({
  name: "compound",
  setup: (build) => void build.onLoad({ filter }, () => ({ contents: "", loader: "js" })),
});
