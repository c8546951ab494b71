// A fused kernel's exports: what the host calls, and the packers that it links. The rest are exported so that the
// optimizer keeps each a function of its own, which the engine then gives its own registers.

export { packLeftPanels, packRightPanels, runAll, runBlock } from "./driver";
export * from "./packers";

export { sweepRow } from "./driver";
export { stage } from "./stage";
export * from "./loops";
