import type { Pages } from "./listen.ts";

/**
 * Neither probe asks the API server: its outage must not restart the operator, nor take the
 * webhooks out of their Service. `whyNotReady` gives nothing when the replica is ready.
 */
export function healthPages(whyNotReady: () => string | undefined): Pages {
  return {
    "/healthz": () => ({ body: "ok" }),
    "/readyz": () => {
      const reason = whyNotReady();
      return reason === undefined ? { body: "ok" } : { status: 503, body: reason };
    },
  };
}
