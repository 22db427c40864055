import { afterAll, beforeAll, describe, test } from "vitest";
import { helm } from "../../support/chart.ts";
import type { OwnCluster } from "../../support/cluster-launch.ts";
import {
  launchGrovesCluster,
  testTakeovers,
  withoutCaptures,
} from "../../support/grove-takeover.ts";
import { expectHelmTakesOver } from "./grove-release.ts";

describe.skipIf(withoutCaptures).sequential("on Grove's cluster", () => {
  let cluster: OwnCluster;
  beforeAll(async () => {
    cluster = await launchGrovesCluster();
  });
  afterAll(() => cluster?.sandbox.stop());

  test.skipIf(!helm)("its Helm release upgrades to our chart", () => expectHelmTakesOver(cluster));

  describe.sequential("with gang placement", () => testTakeovers(() => cluster, {}));
});
