// `tilecheck doctor`: what this machine can run, and how to get the rest.

import type { Command } from 'commander';
import { shared } from '../options.js';

export function define(program: Command): void {
  program
    .command('doctor')
    .description('check what this machine can run')
    .option('--install-driver', 'fetch a software WebGPU driver if none here will do (needs no root)')
    .addOption(shared.json())
    .action(async (options: { installDriver?: boolean; json?: boolean }) => {
      const { examineMachine, installMissingDrivers, renderExamination } = await import('../../node/doctor.js');
      if (options.installDriver) await installMissingDrivers((line) => console.error(line));
      const examination = await examineMachine();
      console.log(options.json ? JSON.stringify(examination, null, 2) : renderExamination(examination));
      process.exitCode = examination.ok ? 0 : 3;
    });
}
