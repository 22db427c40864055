import { expect, test } from "vitest";
import { validatingWebhookConfigurations as validating } from "../../../../src/api/kubernetes/index.ts";
import { silentLogger as log } from "../../../../src/kube/log.ts";
import { watchCoverage } from "../../../../src/operator/admission/coverage.ts";
import { webhookConfigurations } from "../../../../src/operator/admission/registrations.ts";
import { modelCluster } from "../../kube/fixture.ts";

test("a set is covered only if it is younger than a registration that fails closed", async () => {
  const { clock, finish, client } = modelCluster();
  const [{ api }, { api: admin }] = [client(), client()];
  const [registration] = webhookConfigurations({ url: "https://127.0.0.1", ca: "" }).validating;
  const { covers } = await finish(watchCoverage({ api, clock, log }));
  const early = clock.now();
  const after = async (write: Promise<unknown>) => {
    await finish(write);
    await clock.advance(2000);
    return [covers(early), covers(clock.now())];
  };

  expect(await after(Promise.resolve())).toEqual([false, false]);
  expect(await after(admin.create(validating, registration))).toEqual([false, true]);
  const webhooks = [{ ...registration.webhooks[0], failurePolicy: "Ignore" }];
  expect(await after(admin.patch(validating, registration.metadata, { webhooks }))).toEqual([
    false,
    false,
  ]);
});
