// watch.js AGENT ARG...: runs an unattended agent with its structured output turned on. The answer
// goes to standard output, the steps to standard error, and the exit status is the agent's.
//
// AGENT.js exports `structured`, which adds the options for that to the arguments, and `follow`,
// which takes a Steps and returns the function that gets each event.
'use strict';

const { spawn } = require('child_process');
const os = require('os');
const path = require('path');
const readline = require('readline');
const { parseOrNull, report } = require('./report');
const { Steps } = require('./steps');

// For the rest of the output, if something that the agent started keeps the stream open.
const LINGER_MS = 1000;

const [program, ...args] = process.argv.slice(2);
const agent = require(`./${path.basename(program)}.js`);
const steps = new Steps();
const take = agent.follow(steps);
const child = spawn(program, agent.structured(args), {
	stdio: ['inherit', 'pipe', 'inherit'],
	env: { ...process.env, NODE_OPTIONS: process.env.VMRUN_WATCHED || undefined },
});
const lines = readline.createInterface({ input: child.stdout });

// A line that we cannot make sense of is shown as it is.
lines.on('line', (line) => {
	const event = parseOrNull(line);

	if (!event?.type)
		return process.stdout.write(`${line}\n`);
	try {
		take(event);
	} catch {
		steps.note(line);
	}
});
lines.on('close', () => steps.end());

child.on('error', (error) => {
	console.error(`vmrun: cannot run ${program}: ${error.code}`);
	process.exit(error.code === 'ENOENT' ? 127 : 126);
});
child.on('exit', (status, signal) => {
	process.exitCode = status ?? 128 + os.constants.signals[signal];
	setTimeout(() => setImmediate(() => {
		lines.close();
		child.stdout.destroy();
	}), LINGER_MS).unref();
});

// Any other status tells the host by itself.
process.on('exit', (status) => {
	if (status === 0 && steps.hasFailed)
		report({ state: 'failed' });
});

// These go to the whole process group, so the agent gets its own, and may have last words.
for (const signal of ['SIGHUP', 'SIGINT', 'SIGQUIT', 'SIGTERM'])
	process.on(signal, () => {});
// The work goes on if nobody reads.
for (const stream of [process.stdout, process.stderr])
	stream.on('error', () => {});
