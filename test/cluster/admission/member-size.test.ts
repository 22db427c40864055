import { clusterTest } from "../../support/cluster.ts";
import { memberSizeTests } from "./member-size.ts";

// The other ways to edit a set are in test/slow/admission.
memberSizeTests(clusterTest, ["apply --server-side"]);
