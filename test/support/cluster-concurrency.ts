import { vi } from "vitest";

// Vitest reads `sequence.concurrent` from the root configuration only, where it would apply to
// unit tests too.
const sequence = { hooks: "stack", concurrent: true } as const;
vi.setConfig({ sequence });
