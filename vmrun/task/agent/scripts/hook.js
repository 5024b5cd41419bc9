// hook.js AGENT: reports the event of a hook. The agent itself must be the parent process.
//
// AGENT.js exports `hook`, which returns the fields to report for an event, and `unattendedWords`,
// the arguments with which the agent does one job and exits. It waits for nobody then.
'use strict';

const { readOrEmpty, report } = require('./report');

const agent = require(`./${process.argv[2]}.js`);
const event = JSON.parse(readOrEmpty(0));
const words = readOrEmpty(`/proc/${process.ppid}/cmdline`).split('\0');

if (!words.some((word) => agent.unattendedWords.includes(word.split('=')[0])))
	report(agent.hook(event));
