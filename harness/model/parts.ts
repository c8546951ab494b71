// How a user's kernel is built, as far as a report shows it.

export interface FieldSummary {
  name: string;
  type: string;
  /** Each index with its extent, as in `j < n`. Outermost first. */
  over: string[];
  buffer?: string;
  /** The expression from which it is computed. */
  is?: string;
}

/** One of a host kernel's shaders. It stands for all that differ from it only in their numbers. */
export interface GeneratedShader {
  name: string;
  /** The first case that was seen to run it. */
  case: string;
  source: string;
}

export interface KernelParts {
  fields?: FieldSummary[];
  decode?: { a?: string; b?: string };
  passes?: { entry: string; source: string }[];
  shaders?: GeneratedShader[];
}

/** A file in which some branch never ran. */
export interface SourceListing {
  file: string;
  text: string;
  /** The lines on which those branches start, counted from 1. */
  unreached: number[];
}
