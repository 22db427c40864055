import { InvalidArgumentError } from "commander";

export function positive(text: string): number {
  const value = Number(text);
  if (!(value > 0 && Number.isFinite(value)))
    throw new InvalidArgumentError("Give a number above 0.");
  return value;
}

export function multipleOf(step: number): (text: string) => number {
  return (text) => {
    const value = positive(text);
    if (value % step === 0) return value;
    throw new InvalidArgumentError(
      step === 1 ? "Give a whole number." : `Give a multiple of ${step}.`,
    );
  };
}

export function someOf<T extends string>(choices: readonly T[]): (text: string) => T[] {
  return (text) =>
    text.split(",").map((word) => {
      const choice = choices.find((known) => known === word);
      if (choice === undefined)
        throw new InvalidArgumentError(`Choose from ${choices.join(", ")}.`);
      return choice;
    });
}
