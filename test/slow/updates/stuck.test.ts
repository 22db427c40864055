import { scenarioTest } from "../../support/scenario/scenario.ts";
import { stuckUpdates } from "./stuck.ts";

stuckUpdates(scenarioTest);
