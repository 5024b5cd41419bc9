// Makes the container's user and the guest's `agent` one user, with the id 1000 and one home folder.
'use strict';

const { spawnSync } = require('child_process');
const fs = require('fs');
const { HOME, UID, Failure, lstat, remove, parseVariables } = require('./common');
const { LOGIN_PATH, debian } = require('./root');

const PROBE_FLAGS = { loginInteractiveShell: '-lic', loginShell: '-lc', interactiveShell: '-ic' };
const PROBE_TIMEOUT_MS = 60 * 1000;
const NOT_THE_IMAGES = ['HOME', 'USER', 'LOGNAME', 'HOSTNAME', 'PWD', 'OLDPWD', 'SHLVL', 'PS1', '_'];

function readTable(path, root) {
	const rows = fs.existsSync(path) ? fs.readFileSync(path, 'utf8').split('\n').filter(Boolean) : [];

	return (rows.length > 0 ? rows : [root]).map(row => row.split(':'));
}

function writeTable(path, rows) {
	fs.writeFileSync(path, rows.map(row => `${row.join(':')}\n`).join(''));
}

// Paths into the old folder keep working. /root stays a folder, for what root writes from now on.
function moveHome(old) {
	fs.mkdirSync(HOME, { recursive: true });
	if (old === HOME || !/^\/(root|home\/[^/]+)$/.test(old) || !lstat(old)?.isDirectory())
		return;
	for (const name of fs.readdirSync(old)) {
		remove(`${HOME}/${name}`);
		fs.renameSync(`${old}/${name}`, `${HOME}/${name}`);
		fs.symlinkSync(`${HOME}/${name}`, `${old}/${name}`);
	}
	if (old === '/root')
		return fs.chmodSync(old, 0o755);
	remove(old);
	fs.symlinkSync(HOME, old);
}

function joinGroups(name, gid) {
	const groups = readTable('/etc/group', 'root:*:0:').filter(([group, , id]) => group !== 'agent' || id === gid);

	for (const group of groups) {
		const members = (group[3] ?? '').split(',').filter(Boolean);

		if (name && (members.includes(name) || (group[2] === gid && gid !== '0')))
			group[3] = [...new Set([...members, name, 'agent'])].join(',');
	}
	if (!groups.some(([group]) => group === 'agent'))
		groups.push(['agent', '*', UID, '']);
	writeTable('/etc/group', groups);
}

// spec is USER[:GROUP], by name or number, or empty for root.
function adopt(spec) {
	const wanted = (spec || '0').split(':')[0];
	const users = readTable('/etc/passwd', 'root:*:0:0::/root:/bin/sh');
	const entry = users.find(([name]) => name === wanted) ?? users.find(([, , id]) => id === wanted);
	const [name, , uid = wanted, gid, , home, ownShell] = entry ?? [];
	const isRoot = uid === '0';
	const shell = [ownShell, '/bin/bash'].find(each => /sh$/.test(each) && fs.existsSync(each)) ?? '/bin/sh';
	// "*" is no password. With "x", PAM would want an entry in /etc/shadow too.
	const names = new Set([isRoot || !name ? 'agent' : name, 'agent']);
	const rows = users.filter(([each]) => !names.has(each));
	const rival = rows.findIndex(([, , id]) => id === `${UID}`);

	if (!/^\d+$/.test(uid))
		throw new Failure(`the image has no user '${wanted}', which remoteUser, containerUser or USER names`);
	rows.splice(rival < 0 ? rows.length : rival, 0, ...[...names].map(each => [each, '*', UID, UID, '', HOME, shell]));
	writeTable('/etc/passwd', rows);
	joinGroups(isRoot ? undefined : name, gid);
	moveHome(home ?? HOME);
	// Debian's own files are not the user's, whatever their number.
	if (!isRoot && uid !== `${UID}`)
		debian('chown', '--recursive', '--no-dereference', `--from=${uid}`, `${UID}`, ...ownFolders());
	debian('chown', '--recursive', '--no-dereference', `${UID}:${UID}`, HOME);
	// The guest has no name server to ask for its own full name.
	fs.writeFileSync('/etc/sudoers.d/agent', `Defaults !fqdn\n#${UID} ALL=(ALL:ALL) NOPASSWD: ALL\n`, { mode: 0o440 });
	return { isRoot, shell };
}

function ownFolders() {
	return ['/', '/opt/'].flatMap(dir => fs.readdirSync(dir).map(name => dir + name))
		.filter(path => !['/dev', '/proc', '/run', '/shares', '/sys', '/opt', '/opt/vmrun'].includes(path));
}

// As userEnvProbe asks, adds what the user's shell sets: version managers rely on it.
function probeEnvironment({ shell }, env, probe) {
	const file = '/tmp/.vmrun-probe';
	const own = (env.PATH ?? LOGIN_PATH).split(':');
	let found = {};

	if (PROBE_FLAGS[probe]) {
		spawnSync(shell, [PROBE_FLAGS[probe], `/opt/vmrun/container/debian.sh env -0 >${file}`], {
			env: { ...env, PATH: own.join(':'), HOME, USER: 'agent' },
			cwd: HOME, uid: UID, gid: UID, stdio: 'ignore', timeout: PROBE_TIMEOUT_MS, killSignal: 'SIGKILL',
		});
		if (lstat(file))
			found = parseVariables(fs.readFileSync(file, 'utf8').split('\0').filter(Boolean));
		remove(file);
	}

	// /etc/profile sets PATH anew, which must not undo the image's.
	const added = (found.PATH ?? '').split(':').filter(dir => dir && !own.includes(dir));
	const isUsual = dir => LOGIN_PATH.split(':').includes(dir) || dir.endsWith('/games');
	const all = { ...env, ...found, PATH: [...added.filter(dir => !isUsual(dir)), ...own, ...added.filter(isUsual)].join(':') };

	NOT_THE_IMAGES.forEach(name => delete all[name]);
	return all;
}

module.exports = { adopt, probeEnvironment };
