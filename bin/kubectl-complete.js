#!/usr/bin/env node
// kubectl runs this, as kubectl_complete-coppice, to complete "kubectl coppice ...".
import { main } from "../dist/cli/program.js";

await main(process.argv.toSpliced(2, 0, "__complete"));
