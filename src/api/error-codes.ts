/** Codes in `lastErrors`, beside the `ERR_<VERB>_<KIND>` of a write that failed. */

/** Ends the code of a write that was taken, but came back changed. */
export const alteredSuffix = "_ALTERED";

/** The planner threw. */
export const planErrorCode = "ERR_PLAN";
