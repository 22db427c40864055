/**
 * Later releases of Grove name gangs after an epoch. Such a name stays, since gang schedulers and
 * Grove's init containers know a pod's peers by it. It is marked as objects arrive, so plans need
 * not know the form.
 */
import { Label } from "../../api/labels.ts";
import { withoutEpoch } from "../../api/names.ts";
import type { CliqueView, GangView } from "../snapshot/views.ts";

export function withInheritedGang<View extends CliqueView | GangView>(view: View): View {
  const name = view.type === "gang" ? view.name : view.labels[Label.gang];
  const serves = view.set && name && withoutEpoch(view.set, name);
  return serves ? { ...view, inheritedGang: { name, serves } } : view;
}
