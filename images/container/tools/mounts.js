// What stands in for a dev container's mounts. One of the clone becomes a symlink, and a volume becomes a
// plain folder, since a task's disk is its own. Any other is left out.
//
// A mount is { type, source, target, key }, where key is what to call it if it is left out.
'use strict';

const fs = require('fs');
const path = require('path');
const { HOME, REPO, UID, isWithin, lstat, remove } = require('./common');
const { isVmruns } = require('./root');

const FIELD_NAMES = { src: 'source', dst: 'target', destination: 'target' };

// From an object, or from the value of Docker's --mount: a line of CSV.
function parse(mount, key) {
	if (typeof mount !== 'string')
		return { ...mount, key };

	const fields = [...mount.matchAll(/"([^"]*)"|[^,]+/g)].map(match => (match[1] ?? match[0]).trim().split(/=(.*)/s, 2));

	return { ...Object.fromEntries(fields.map(([name, value]) => [FIELD_NAMES[name] ?? name, value])), key };
}

const isBind = mount => mount.type === 'bind';

// The folder above the clone counts too: many files mount that as /workspaces.
function isOfClone(mount) {
	const from = path.resolve('/', mount.source ?? '');

	return isBind(mount) && (isWithin(from, REPO) || from === HOME);
}

const isOfHost = mount => isBind(mount) && !isOfClone(mount);

// With the symlinks resolved in as much of it as exists.
const resolve = file => fs.existsSync(file) ? fs.realpathSync(file) : path.join(resolve(path.dirname(file)), path.basename(file));

function makeFolder(dir) {
	if (lstat(dir))
		return;
	makeFolder(path.dirname(dir));
	fs.mkdirSync(dir);
	fs.chownSync(dir, UID, UID);
}

// The link hides what the image has there, as a mount would. Returns false if that cannot be.
function link(source, target) {
	// An empty folder stands in for the clone, so that one link can lead through another.
	fs.mkdirSync(source, { recursive: true });

	const place = resolve(target);

	if (place === source)
		return true;
	if (isWithin(HOME, place) || isWithin(place, REPO) || isVmruns(place))
		return false;
	makeFolder(path.dirname(place));
	remove(place);
	fs.symlinkSync(source, place);
	return true;
}

const hasFiles = dir => lstat(dir)?.isDirectory() && fs.readdirSync(dir).length > 0;

// Runs in the new root, and sees to it that workspace exists. Returns the keys of the mounts that it left out,
// and the folders that volumes need in the clone, which is yet to come.
function apply(given, workspace) {
	// Outer ones first, as in Docker.
	const mounts = given.map(mount => ({ ...mount, target: path.resolve('/', mount.target ?? '') }))
		.sort((a, b) => a.target.split('/').length - b.target.split('/').length);
	const volumes = mounts.filter(mount => !isBind(mount));
	// Docker would start these off with the image's files.
	const filled = volumes.filter(volume => hasFiles(volume.target));
	const ignored = [];
	const folders = [];

	for (const bind of mounts.filter(isBind))
		if (!isOfClone(bind) || !link(path.resolve(bind.source), bind.target))
			ignored.push(bind.key);
	if (workspace && !lstat(workspace))
		link(REPO, workspace);
	for (const volume of volumes) {
		const place = resolve(volume.target);

		if (isWithin(place, REPO)) {
			folders.push(place);
			if (filled.includes(volume))
				ignored.push(volume.key);
		} else if (!isVmruns(place)) {
			makeFolder(place);
		}
	}
	remove(REPO);
	return { ignored: ignored.filter(Boolean), folders };
}

module.exports = { parse, isOfClone, isOfHost, apply };
