import { expect, test } from "vitest";
import { check, G } from "../fixtures.ts";

test.each(["spec.template", `${G}[0]`])(
  "%s takes a budget from 0, but only with a policy",
  (at) => {
    const path = `${at}.maxGroupRestarts`;
    const faultsOf = (restartPolicy: string | undefined, most: number) =>
      check({ [`${at}.restartPolicy`]: restartPolicy, [path]: most }).faults;
    expect(faultsOf("RecreateGroupAfterStart", 0)).toEqual([]);
    expect(faultsOf("RecreateGroupOnPodRestart", -1)).toMatchObject([{ path, type: "Invalid" }]);
    for (const none of ["None", undefined]) {
      expect(faultsOf(none, 3)).toMatchObject([{ path, type: "Forbidden" }]);
    }
  },
);
