// Preloaded into a process and its workers: each keeps its peak resident bytes in a file in the folder PEAK_FOLDER.

const { writeFileSync } = require('node:fs');
const { join } = require('node:path');

const record = () =>
  writeFileSync(join(process.env.PEAK_FOLDER, String(process.pid)), String(process.resourceUsage().maxRSS * 1024));

process.on('exit', record);

// A worker may be killed as soon as it has answered.
const send = process.send?.bind(process);
if (send) {
  process.send = (...message) => {
    record();
    return send(...message);
  };
}
