import fc from "fast-check";
import { expect, test } from "vitest";
import type { KubeObject } from "../../../src/api/kubernetes/resource.ts";
import type { WatchEvent } from "../../../src/kube/api.ts";
import { WatchedStore } from "../../../src/kube/store.ts";

interface View {
  readonly name: string;
  readonly uid: string;
  readonly version: number;
}

const object = (name: string, uid: string, version: number, labels = {}): KubeObject => ({
  metadata: { name, uid, resourceVersion: String(version), labels },
});

function viewOf({ metadata: { name, uid = "", resourceVersion } }: KubeObject): View {
  return { name, uid, version: Number(resourceVersion) };
}

function recordingStore(project: (object: KubeObject, previous?: View) => View = viewOf) {
  const changes: [View | undefined, View | undefined][] = [];
  const store = new WatchedStore<KubeObject, View>({
    project,
    onChange: (before, after) => changes.push([before, after]),
    selects: ({ metadata }) => metadata.labels?.foreign === undefined,
  });
  return { store, changes };
}

const name = fc.constantFrom("a", "b");
const steps = fc.array(
  fc.oneof(
    { weight: 4, arbitrary: fc.record({ do: fc.constantFrom("write", "delete"), name }) },
    { weight: 3, arbitrary: fc.record({ do: fc.constant("answer"), which: fc.nat() }) },
    { weight: 5, arbitrary: fc.record({ do: fc.constantFrom("watch", "bookmark", "relist") }) },
  ),
  { maxLength: 60, size: "max" },
);

test("under any order of answers, events and relists, the store shows the newest it was told", () => {
  fc.assert(
    fc.property(steps, (script) => {
      const projected: number[] = [];
      const { store, changes } = recordingStore((object) => {
        projected.push(viewOf(object).version);
        return viewOf(object);
      });
      const server = new Map<string, KubeObject>();
      const history: WatchEvent<KubeObject>[] = [];
      /** By name, the version of the last thing told. Event n has version n + 1. */
      const told = new Map<string, number>();
      const goneUids = new Set<string>();
      let watched = 0;
      let relisting: Iterator<void> | undefined;
      let listing: (() => Iterator<void>) | undefined;

      const tell = ({ name, version }: View) =>
        told.set(name, Math.max(version, told.get(name) ?? 0));
      const stepRelist = () => {
        relisting ??= listing?.();
        if (relisting?.next().done) [relisting, listing] = [undefined, undefined];
      };
      const watchOne = () => {
        if (listing) return stepRelist();
        if (watched === history.length) return;
        tell(viewOf(history[watched].object));
        store.apply(history[watched++]);
      };
      const expected = (name: string) => {
        const event = history[(told.get(name) ?? 0) - 1];
        const view = event && event.type !== "DELETED" ? viewOf(event.object) : undefined;
        return view && goneUids.has(view.uid) ? undefined : view;
      };

      for (const step of script) {
        if ("name" in step) {
          const had = server.get(step.name)?.metadata.uid;
          const next = object(step.name, had ?? `uid${history.length}`, history.length + 1);
          if (step.do === "write") {
            server.set(step.name, next);
            history.push({ type: had ? "MODIFIED" : "ADDED", object: next });
          } else if (server.delete(step.name)) history.push({ type: "DELETED", object: next });
        } else if ("which" in step && history.length > 0) {
          const event = history[step.which % history.length];
          const view = viewOf(event.object);
          if (event.type === "DELETED") {
            goneUids.add(view.uid);
            store.recordGone(view, view.uid);
          } else {
            tell(view);
            store.recordWrite(event.object);
          }
        } else if (step.do === "relist" && !listing) {
          const relist = store.relist();
          for (const listed of server.values()) relist.add(listed);
          const version = history.length;
          listing = () => {
            watched = version;
            for (const event of history.slice(0, version)) tell(viewOf(event.object));
            expect(relist.wentBack(String(version))).toBe(false);
            return relist.commit(String(version));
          };
        } else if (step.do === "bookmark" && !listing) {
          store.apply({ type: "BOOKMARK", object: object("", "", watched) });
        } else watchOne();
        if (!relisting)
          for (const name of "ab") expect(store.get({ name })).toEqual(expected(name));
      }

      while (listing || watched < history.length) watchOne();
      expect(new Set(store.values())).toEqual(new Set([...server.values()].map(viewOf)));
      expect([store.size, store.unconfirmed]).toEqual([server.size, 0]);

      const shown = new Map<string, View | undefined>();
      const newest = new Map<string, number>();
      for (const [before, after] of changes) {
        const { name, uid } = (after ?? before) as View;
        expect(before).toBe(shown.get(name));
        expect(before?.uid ?? uid).toBe(uid);
        if (after) expect(after.version).toBeGreaterThan(newest.get(name) ?? 0);
        if (after) newest.set(name, after.version);
        shown.set(name, after);
      }
      if (!script.some((step) => step.do === "relist")) {
        expect(projected).toEqual([...new Set(projected)]);
      }
    }),
    { numRuns: 1_500 },
  );
}, 60_000);

test("a projection that returns the previous view changes nothing but the position", () => {
  const { store, changes } = recordingStore((object, previous) => previous ?? viewOf(object));
  store.apply({ type: "ADDED", object: object("a", "u", 1) });
  store.apply({ type: "MODIFIED", object: object("a", "u", 2) });
  expect(changes).toHaveLength(1);
  expect(store.position).toBe("2");
});

test("an answer outside the selection hides the object, and leaves nothing behind", () => {
  const { store, changes } = recordingStore();
  store.recordWrite(object("a", "u", 3, { foreign: "" }));
  store.apply({ type: "ADDED", object: object("a", "u", 1) });
  store.apply({ type: "DELETED", object: object("a", "u", 2) });
  store.apply({ type: "BOOKMARK", object: object("", "", 3) });
  expect([changes, store.unconfirmed]).toEqual([[], 0]);
});

test("the answer to removing the last finalizer counts as the object's end", () => {
  const { store } = recordingStore();
  const { metadata } = object("a", "u", 1);
  store.apply({ type: "ADDED", object: { metadata } });
  store.recordWrite({
    metadata: { ...metadata, deletionTimestamp: "", deletionGracePeriodSeconds: 0 },
  });
  expect(store.size).toBe(0);
});

const [a50, b51] = [object("a", "u", 50), object("b", "v", 51)];

test.each([
  ["a lower version", [object("a", "u", 7)], 9, true],
  ["an older object under a bumped version", [object("a", "u", 7), b51], 1000, true],
  ["an object whose deletion was watched", [a50, b51, object("c", "w", 8)], 1000, true],
  ["an object that an answer said was gone", [a50, b51, object("d", "x", 70)], 1000, true],
  ["less than an answer showed", [a50, b51], 55, true],
  ["only later changes", [object("a", "u", 61), object("f", "z", 62)], 62, false],
])("a list that shows %s wins over what was known", (_what, listed, version, wentBack) => {
  const { store } = recordingStore();
  for (const object of [a50, b51]) store.apply({ type: "ADDED", object });
  store.recordGone({ name: "d" }, "x");
  store.recordWrite(object("e", "y", 60));
  const relist = store.relist();
  for (const item of listed) relist.add(item);
  expect(relist.wentBack(String(version))).toBe(wentBack);
  Array.from(relist.commit(String(version)));
  expect(new Set(store.values())).toEqual(new Set(listed.map(viewOf)));
  expect(store.position).toBe(String(version));
});

test("a list wins where a restored server gave an object's version to other content", () => {
  const { store, changes } = recordingStore((it) => ({ ...viewOf(it), ...it.metadata.labels }));
  const relistWith = (image: string) => {
    const relist = store.relist();
    relist.add(object("a", "u", 50, { image }));
    const wentBack = relist.wentBack("60");
    Array.from(relist.commit("60"));
    return wentBack;
  };
  store.apply({ type: "ADDED", object: object("a", "u", 50, { image: "v3" }) });
  expect([relistWith("v3"), changes.length]).toEqual([false, 1]);
  expect([relistWith("v2"), store.get({ name: "a" })]).toMatchObject([true, { image: "v2" }]);
});
