// A judge with no isolation, for a kernel or a packer that is a function of the caller's.

import type { KernelInfo } from '../../src/kernel/info.js';
import type { Host, Subject } from '../model/subject.js';
import type { Methods, Remote } from './channel.js';
import { IsolatedJudge } from './isolated-judge.js';
import { type JudgeSession, judgeSession } from './session.js';

export type OpenSubject = (kernel: KernelInfo, host: Host) => Promise<Subject>;

export function localJudge(host: Host, open: OpenSubject): IsolatedJudge {
  const session = judgeSession(host, open);
  const call = async (method: string, request: unknown, note = (_: unknown) => {}) =>
    (session as Methods)[method](request, { note, allow() {} });
  return new IsolatedJudge({ call: call as Remote<JudgeSession>['call'], running: true, close: session.close }, true);
}
