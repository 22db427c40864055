/** A failure whose message tells the user all there is to know: no stack trace is shown. */
export class SandboxError extends Error {
  override readonly name = "SandboxError";
}
