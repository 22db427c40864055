/** Node 20 optimises so eagerly that a test spends more on compiling than on running. Later releases lack the flag. */
export const nodeFlags = process.versions.node.startsWith("20.")
  ? ["--interrupt-budget=4000000"]
  : [];
