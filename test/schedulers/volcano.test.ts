import { testWith, volcano } from "./peers.ts";
import { defineScenarios } from "./scenarios.ts";

defineScenarios(testWith(volcano), volcano);
