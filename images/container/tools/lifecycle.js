// Writes a dev container's lifecycle commands as shell scripts, so that no launch has to start Node.
'use strict';

const fs = require('fs');
const { UID, quote } = require('./common');

const DIR = '/opt/vmrun/container/hooks';
const CREATE_HOOKS = ['onCreateCommand', 'updateContentCommand', 'postCreateCommand'];
const START_HOOKS = ['postStartCommand', 'postAttachCommand'];

// A string is for a shell, an array is not, and the values of an object run in parallel.
function script(command) {
	if (typeof command === 'string')
		return `/bin/sh -c ${quote(command)}`;
	if (Array.isArray(command))
		return command.length > 0 ? `(exec ${command.map(quote).join(' ')})` : ':';

	const jobs = Object.values(command ?? {});

	return [
		...jobs.map((job, index) => `${script(job)} & job${index}=$!`),
		'status=0',
		...jobs.map((_, index) => `wait $job${index} || status=$?`),
		'[ $status = 0 ] || exit $status',
	].join('\n');
}

// Returns the report's fields: the hooks that go before a project's setup, and whether a boot has work.
function install(plan, account, folders) {
	const used = Object.keys(plan.hooks).filter(hook => plan.hooks[hook].length > 0);
	const create = CREATE_HOOKS.filter(hook => used.includes(hook));
	const write = (name, lines) => fs.writeFileSync(`${DIR}/${name}`, lines.map(line => `${line}\n`).join(''));

	fs.mkdirSync(DIR);
	fs.chownSync(DIR, UID, UID);
	used.forEach(hook => write(hook, plan.hooks[hook].map(script)));
	write('folders', folders.map(folder => `mkdir -p ${quote(folder)}`));
	write('entrypoints', plan.entrypoints);
	write('settings', [`folder=${quote(plan.folder ?? '')}`, `as_root=${account.isRoot}`, `last_create=${create.at(-1) ?? ''}`]);
	if (create.length === 0)
		write('created', []);
	return {
		hook: create,
		service: plan.compose || plan.entrypoints.length > 0 || used.length > create.length ? [1] : [],
	};
}

module.exports = { HOOKS: [...CREATE_HOOKS, ...START_HOOKS], install };
