// Finds out which of the clone's files a build depends on, from their access times. That holds for COPY,
// Compose's includes and local features alike, with no need to parse any of them.
'use strict';

const fs = require('fs');
const path = require('path');
const { REPO, capture, remove } = require('./common');

// As CONTAINER_INPUTS_MAX in container/report.h.
const INPUTS_MAX = 10000;

// Files that are opened by name, and so say nothing of what else their folder may come to hold.
const BY_NAME = /(^|\/)(\.devcontainer\/.*|\.devcontainer(-lock)?\.json|[^/]*(Dockerfile|Containerfile)[^/]*|\.dockerignore)$/;

const find = (...args) => capture(['find', REPO, '-mindepth', '1', ...args]).split('\0').slice(0, -1);

// Removes the history first: it differs with each commit, so nothing may depend on it.
function watch() {
	const gitDirs = find('-name', '.git', '-prune', '-printf', '%P\\0');

	gitDirs.forEach(dir => remove(`${REPO}/${dir}`));
	return { since: Date.now() / 1000, submodules: gitDirs.map(dir => path.dirname(dir)).filter(dir => dir !== '.') };
}

// Whether all of dir is an input. Otherwise adds the parts of it that are.
function visit(dir, state) {
	const mark = state.input.length;
	let isWhole = true;

	for (const entry of fs.readdirSync(`${REPO}/${dir}`, { withFileTypes: true })) {
		const name = path.join(dir, entry.name);

		if (entry.isDirectory() ? visit(name, state) : state.read.has(name))
			state.input.push(name);
		else
			isWhole = false;
	}

	const found = state.input.slice(mark);

	if (dir !== '.' && found.length > 0 && (isWhole || state.submodules.includes(dir))) {
		state.input.length = mark;
		return true;
	}
	// A wildcard may match a file that is yet to come.
	if (found.some(name => !BY_NAME.test(name) && name !== '.devcontainer'))
		state.listed.push(dir);
	return false;
}

// Returns `input`, the files and folders whose content counts, and `listed`, the folders whose names do.
function collect({ since, submodules }) {
	// Lines of "TYPE SIZE ACCESSED PATH". A folder's time is taken before find itself reads it.
	const entries = find('-printf', '%y %s %A@ %P\\0').map(line => /^(.) (\S+) (\S+) (.*)/s.exec(line).slice(1));
	const accessed = new Set(entries.filter(([, , time]) => time > since).map(([, , , name]) => name));
	// An empty file is copied without being read.
	const read = new Set(entries.filter(([type, size, , name]) =>
		accessed.has(name) || (type === 'f' && size === '0' && accessed.has(path.dirname(name)))).map(entry => entry[3]));
	const state = { read, submodules, input: [], listed: [] };

	visit('.', state);
	if (state.input.length + state.listed.length > INPUTS_MAX)
		return { input: fs.readdirSync(REPO), listed: ['.'] };
	return { input: state.input, listed: state.listed };
}

module.exports = { watch, collect };
