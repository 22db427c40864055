import type { PodCliqueSet } from "../../../src/api/index.ts";
import { clusterTest } from "../../support/cluster.ts";
import { expectReady, thirdPartyManifests } from "../../support/third-party.ts";

/** `npm run test:schedulers` runs them unchanged, on KAI. */
function withoutKai(set: PodCliqueSet): PodCliqueSet {
  return JSON.parse(
    JSON.stringify(set, (key, value) => (key === "schedulerName" ? undefined : value)),
  );
}

clusterTest.for(thirdPartyManifests)(
  "$file turns Ready on kube-scheduler",
  (manifest, { cluster, ns, skip }) => expectReady(manifest, { cluster, ns, skip }, withoutKai),
);
