// Makes a fresh clone runnable: installs dependencies when the lock file is newer, then builds.
import { execFileSync } from "node:child_process";
import { statSync } from "node:fs";

const modifiedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const npm = (...args) => execFileSync("npm", args, { stdio: "inherit" });

if (modifiedAt("node_modules/.package-lock.json") < modifiedAt("package-lock.json")) {
  npm("ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund");
}
npm("run", "--silent", "build");
