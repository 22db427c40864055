/** The versions of grove.io. They share one schema, so the API server converts without a webhook. */

/** The operator reads and writes this one. */
export const storedVersion = "v1alpha1";

/** The one that kubectl prefers, and that we write into manifests. */
export const latestVersion = "v1beta1";

export const groveVersions: readonly string[] = [storedVersion, latestVersion];

/** The versions in which the cluster serves the kinds of this `apiVersion`. */
export function servedVersions(apiVersion: string): readonly string[] {
  const [group, version = ""] = apiVersion.split("/");
  return group === "grove.io" ? groveVersions : [version];
}

export const storedApiVersion = `grove.io/${storedVersion}`;

export const latestApiVersion = `grove.io/${latestVersion}`;
