// Fetches the drivers that `npm start` lacks. Its checks prove them, so the probes of `doctor` are left out.

import { installMissingDrivers } from '../dist/harness/node/doctor.js';
import { messageOf } from '../dist/src/errors.js';

await installMissingDrivers((line) => console.error(line)).catch((error) => {
  console.error(`${messageOf(error)}\nChecking what can run here.`);
});
