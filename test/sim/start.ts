import { spawn } from "node:child_process";
import { once } from "node:events";
import { withBundle } from "./bundle.ts";

await withBundle([], async (bundle) => {
  const child = spawn(process.execPath, [...bundle, ...process.argv.slice(2)], {
    stdio: "inherit",
  });
  for (const signal of ["SIGINT", "SIGTERM"] as const) process.on(signal, () => child.kill(signal));
  await once(child, "exit");
  process.exitCode = child.exitCode ?? 1;
});
