import type { Form } from "./section.ts";

const label = "[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?";

export const dnsLabel: Form = {
  pattern: new RegExp(`^${label}$`),
  description: "a name of at most 63 lower-case letters, digits and hyphens",
};

export const dnsName: Form = {
  pattern: new RegExp(`^(?=.{1,253}$)${label}(\\.${label})*$`),
  description: "a name of lower-case letters, digits, hyphens and dots",
};

export const host: Form = {
  pattern: /^([\w.-]+|([\da-f]*:){2,7}[\da-f.]*)$/i,
  description: "an IP address or host name without a port",
};
