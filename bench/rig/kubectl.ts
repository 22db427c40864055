import { spawn } from "node:child_process";
import { once } from "node:events";
import { dirname, join } from "node:path";

/** Times `kubectl get pods -A -o json`, the yardstick for whatever must read a whole fleet. */
export async function kubectlSeconds(kubectl: string, kubeconfig: string): Promise<number> {
  const env = { KUBECONFIG: kubeconfig, KUBECACHEDIR: join(dirname(kubeconfig), "kubectl-cache") };
  const startedAt = performance.now();
  const child = spawn(kubectl, ["get", "pods", "-A", "-o", "json"], { env, stdio: "ignore" });
  const [code] = await once(child, "exit");
  if (code !== 0) throw new Error(`kubectl exited with ${code}`);
  return (performance.now() - startedAt) / 1000;
}
