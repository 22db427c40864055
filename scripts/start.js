// `npm start` is `coppice sandbox`, with the example unless the arguments name files of their own.
import { fileURLToPath } from "node:url";
import { main } from "../dist/cli/program.js";

const example = fileURLToPath(new URL("../examples/disaggregated-inference.yaml", import.meta.url));
const args = process.argv.slice(2);
const namesFiles = args.some((arg) => /^(-f|--filename)/.test(arg));

// npm runs scripts in the package's root; paths are meant from where the user stands.
process.chdir(process.env.INIT_CWD ?? ".");
await main([
  ...process.argv.slice(0, 2),
  "sandbox",
  ...(namesFiles ? [] : ["-f", example]),
  ...args,
]);
