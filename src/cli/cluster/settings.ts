import { defaultSettings, type Settings, schedulerNames } from "../../api/settings.ts";

/**
 * Users can seldom read the operator's configuration, so commands take every feature for enabled.
 * A set's scheduler is in its revision, and what the operator refuses is in its status.
 */
export const assumedSettings: Settings = {
  ...defaultSettings,
  schedulers: schedulerNames,
  topologyAware: true,
  autoMnnvl: true,
};
