// Writes schema/kernel.schema.json from the built manifest schema. Run it after changing a manifest's keys.

import { writeFileSync } from 'node:fs';
import { manifestJsonSchema } from '#src/manifest/schema.js';

writeFileSync(
  new URL('../schema/kernel.schema.json', import.meta.url),
  `${JSON.stringify(manifestJsonSchema(), null, 2)}\n`,
);
