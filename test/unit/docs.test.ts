import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";

const manual = readdirSync("docs").filter((name) => name.endsWith(".md"));
const pages = [
  "README.md",
  "CHANGELOG.md",
  "examples/README.md",
  ...manual.map((name) => join("docs", name)),
];
const { scripts } = JSON.parse(readFileSync("package.json", "utf8"));

const read = (page: string) => readFileSync(page, "utf8");
const proseOf = (page: string) => read(page).replace(/^```.*?^```/gms, "");
const captured = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].map((it) => it[1]);

const anchorsOf = (page: string) =>
  captured(proseOf(page), /^#+ (.*)$/gm).map((title) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

test.each(pages)("the links and scripts that %s names exist", (page) => {
  const broken = captured(proseOf(page), /\]\((?!https?:)([^)]+)\)/g).filter((link) => {
    const [path, anchor] = link.split("#");
    const target = path ? join(dirname(page), path) : page;
    return !existsSync(target) || (anchor !== undefined && !anchorsOf(target).includes(anchor));
  });
  const unknown = captured(read(page), /npm run ([\w:]+)/g).filter((name) => !scripts[name]);
  expect([...broken, ...unknown]).toEqual([]);
});

test("the README leads to every page", () => {
  expect(manual.filter((name) => !read("README.md").includes(`(docs/${name})`))).toEqual([]);
});

test("the index of the examples leads to each", () => {
  const unlisted = readdirSync("examples").filter(
    (name) => name !== "README.md" && !read("examples/README.md").includes(`](${name}`),
  );
  expect(unlisted).toEqual([]);
});

const sourceKeys = {
  "label, annotation, gate and finalizer":
    /"((?:(?:[a-z]+\.)?(?:grove\.io|coppice\.dev)|kai\.scheduler|app\.kubernetes\.io|scheduling\.[a-z0-9.]+)\/(?!v\d)[\w.-]+)"/g,
  "environment variable": /\b((?:GROVE|COPPICE)_[A-Z_]*[A-Z])\b/g,
};

test.each(Object.entries(sourceKeys))("the reference has every %s of the source", (_, pattern) => {
  const source = readdirSync("src", { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(".ts"))
    .map((name) => read(join("src", name)));
  const keys = new Set(captured(source.join("\n"), pattern));
  const reference = read("docs/labels.md");
  expect(keys.size).toBeGreaterThan(10);
  expect([...keys].filter((key) => !reference.includes(`\`${key}\``))).toEqual([]);
});
