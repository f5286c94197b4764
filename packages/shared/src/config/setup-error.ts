/** A fault that the operator can mend. Its message is one sentence that names the cause and the cure. */
export class SetupError extends Error {
  override readonly name = "SetupError";
}
