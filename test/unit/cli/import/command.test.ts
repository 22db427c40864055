import { expect, test } from "vitest";
import { cli, fileOf } from "../../../support/cli.ts";
import { importOf, lwsOf, objectsIn, templateOf } from "../../../support/leader-worker-sets.ts";

const container = `
- name: main # the engine
  image: 'engine:1'
  # Flags go here.
  args: ["--port", '80:80', 2025-01-01]
  stdin: yes
  command:
    - | # a script
      echo one
        # not a comment

      echo two
    - >-
      folded
      text
    - "quoted
      text"`;

const indented = (text: string, spaces: number) =>
  text.replace(/\n(?=.)/g, `\n${" ".repeat(spaces)}`);

const written = `# The licence

apiVersion: leaderworkerset.x-k8s.io/v1
kind: LeaderWorkerSet
metadata:
  name: llm
spec:
  replicas: 2 # for now
  leaderWorkerTemplate:
    workerTemplate:
      spec:
        containers:${indented(container, 8)}
`;

test("comments and scalars stay as they were written", async () => {
  const { stdout } = await importOf(written);
  expect(stdout).toMatch(/^# The licence\n/);
  expect(stdout).toContain("replicas: 2 # for now\n");
  expect(stdout).toContain(indented(container, 14));
});

test("a fault of the result is reported at its line in the source, and --force prints it", async () => {
  const file = fileOf(`${written}        nodeName: a\n`);
  const { code, stdout, stderr } = await cli("import", "-f", file, "--force");
  expect(stderr).toContain(`${file}:${written.split("\n").length}:9: error: `);
  expect(stdout).toContain("nodeName: a");
  expect(code).toBe(0);
});

test("text that YAML could misread, or a terminal obey, is quoted", async () => {
  const args = ["y", "on", "0o17", "1:30", "1e3", "=", "", "a: b", " a\nb\n\n", "\u001b[2J\u009b"];
  const source = lwsOf({ template: { size: 1, workerTemplate: templateOf({ args }) } });
  const plain = await importOf(source);
  expect(plain.stdout).not.toMatch(/[^\P{Cc}\n]/u);
  expect(plain.set?.spec).toMatchObject({
    template: { cliques: [{ spec: { podSpec: { containers: [{ args }] } } }] },
  });
  const calm = templateOf({ args: args.slice(0, 6) });
  const { stdout } = await importOf(lwsOf({ template: { workerTemplate: calm } }));
  for (const text of args.slice(0, 6)) expect(stdout).toContain(`- "${text}"\n`);
});

test("anchors, merges and blocks that state their indent keep their values", async () => {
  const thing = `apiVersion: v1
kind: Thing
metadata: {name: a}
base: &base {a: &text "x, y", b: 0644}
block: &block |2+
    deep

merged: {<<: *base, c: *text}
tagged: !!str 12
empty:
`;
  for (const text of [thing, `${thing}flow: [*block]\n`]) {
    expect((await importOf(written, "---", text)).objects[1]).toEqual(objectsIn(text)[0]);
  }
});

test("-o json prints the same objects as a List", async () => {
  const { stdout } = await cli("import", "-f", fileOf(written), "-o", "json");
  expect(JSON.parse(stdout).items).toEqual((await importOf(written)).objects);
});

test.each([
  { args: () => [], words: "give either -f FILE" },
  { args: () => ["a", "-f", "a.yaml"], words: "give either -f FILE" },
  { args: () => ["lws.yaml", "--kubeconfig", "/dev/null"], words: "for a file, write -f" },
  {
    args: () => ["-f", fileOf("{apiVersion: v1, kind: Pod}")],
    words: "there is no LeaderWorkerSet or DisaggregatedSet in",
  },
])("a usage error says: $words", async ({ args, words }) => {
  const { code, stderr } = await cli("import", ...args());
  expect(stderr).toContain(words);
  expect(code).toBe(2);
});
