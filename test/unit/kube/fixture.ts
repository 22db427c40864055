import { type ClientOptions, createClient } from "../../../src/kube/client.ts";
import type { ApiRequest } from "../../../src/kube/transport.ts";
import { type Fate, Network } from "../../sim/model/network.ts";
import { ModelServer } from "../../sim/model/server.ts";
import { epoch, VirtualClock } from "../../sim/model/virtual-clock.ts";
import { type ConfigMap, configMaps } from "../../support/kinds.ts";

export const named = (name: string) => ({ namespace: "ns", name });

export function configMap(name: string, value = "1", labels = {}): ConfigMap {
  return { metadata: { ...named(name), labels }, data: { value } };
}

/** The simulator's server and clock, with clients whose requests are noted and can be made to fail. */
export function modelCluster() {
  const clock = new VirtualClock();
  const server = new ModelServer(clock);
  return {
    clock,
    server,
    client(options: ClientOptions = {}) {
      const sent: (ApiRequest & { at: number })[] = [];
      const fates = { next: [] as Fate[], after: "answered" as Fate };
      const network = new Network(server, clock, "client", {
        fate(request) {
          sent.push({ ...request, at: clock.now() - epoch });
          return fates.next.shift() ?? fates.after;
        },
      });
      const verbs = () => sent.map(({ verb }) => verb);
      return { api: createClient(network, clock, options), network, sent, verbs, fates };
    },
    /** Lets time pass until the promise settles. */
    async finish<T>(promise: Promise<T>): Promise<T> {
      let settled = false;
      void Promise.allSettled([promise]).then(() => {
        settled = true;
      });
      await clock.advance(3_600_000, () => settled);
      return promise;
    },
    /** Creates or changes a ConfigMap behind the clients' backs. */
    put(object: ConfigMap) {
      const verb = server.storage.get(configMaps, object.metadata) ? "update" : "create";
      const body = { apiVersion: "v1", kind: "ConfigMap", ...object };
      server.handle({ verb, resource: configMaps, ...object.metadata, body }, "other");
    },
    remove(name: string) {
      server.handle({ verb: "delete", resource: configMaps, ...named(name) }, "other");
    },
  };
}

export function kubeconfig(server: string, user: object, name = "main"): string {
  return JSON.stringify({
    "current-context": name,
    contexts: [{ name, context: { cluster: name, user: name, namespace: `${name}-space` } }],
    clusters: [{ name, cluster: { server, "insecure-skip-tls-verify": true } }],
    users: [{ name, user }],
  });
}
