// Makes an unpacked image the root of the running system, by renaming the top folders. The Debian that
// built it moves to SYSTEM. That costs no space, and lends the image the programs that it lacks.
'use strict';

const { spawnSync } = require('child_process');
const fs = require('fs');
const path = require('path');
const { HOME, REPO, Failure, run, isWithin, lstat, remove } = require('./common');

const NEXT = '/.vmrun-next';
const OLD = '/.vmrun-old';
const OWN = '/opt/vmrun';
const SYSTEM = `${OWN}/system`;
const LIBRARIES = `${SYSTEM}/usr/lib/x86_64-linux-gnu`;
const LOADER = `${LIBRARIES}/ld-linux-x86-64.so.2`;
const MOUNTED = ['dev', 'proc', 'run', 'shares', 'sys', 'lost+found'];
const LOGIN_PATH = '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin';
const CERTIFICATES = '/etc/ssl/certs/ca-certificates.crt';
// As in import/requirements.c.
const GIT_MIN = 2032;

// Runs one of Debian's programs, in the new root.
function debian(program, ...args) {
	run([LOADER, '--library-path', LIBRARIES, `${SYSTEM}/usr/bin/${program}`, ...args], { name: program });
}

function swap() {
	const own = [...MOUNTED, path.basename(NEXT), path.basename(OLD)];

	fs.mkdirSync(OLD);
	for (const name of fs.readdirSync('/').filter(each => !own.includes(each)))
		fs.renameSync(`/${name}`, `${OLD}/${name}`);
	for (const name of fs.readdirSync(NEXT).filter(each => !own.includes(each)))
		fs.renameSync(`${NEXT}/${name}`, `/${name}`);
	remove(NEXT);
	remove(OWN);
	fs.mkdirSync('/opt', { recursive: true });
	fs.renameSync(OLD + OWN, OWN);
	fs.renameSync(OLD, SYSTEM);
	MOUNTED.forEach(name => fs.mkdirSync(`${SYSTEM}/${name}`));
}

function check() {
	if (spawnSync('/bin/sh', ['-c', ':']).status !== 0)
		throw new Failure('the image has no /bin/sh for x86-64, and tasks need one: add a shell to it');
	if (lstat(REPO))
		throw new Failure(`the image has a ${REPO}, which is where a task's clone goes: move that elsewhere`);
}

function addFiles() {
	for (const dir of ['/usr/bin', '/usr/lib', '/usr/share', '/usr/libexec', '/usr/local/bin', '/lib/modules', '/root',
		'/var/lib', '/var/log', '/etc/profile.d', '/etc/sudoers.d', path.dirname(CERTIFICATES)])
		fs.mkdirSync(dir, { recursive: true });
	for (const dir of ['/tmp', '/var/tmp']) {
		fs.mkdirSync(dir, { recursive: true });
		fs.chmodSync(dir, 0o1777);
	}
	['/.dockerenv', '/etc/hosts', '/etc/hostname', '/etc/machine-id'].forEach(remove);
	for (const version of fs.readdirSync(`${SYSTEM}/usr/lib/modules`)) {
		remove(`/lib/modules/${version}`);
		fs.symlinkSync(`${SYSTEM}/usr/lib/modules/${version}`, `/lib/modules/${version}`);
	}
	if (!fs.existsSync(CERTIFICATES))
		copy(CERTIFICATES);
}

function copy(file) {
	remove(file);
	debian('cp', '--archive', SYSTEM + file, file);
}

// Copies Debian's files to the same paths, and ties the programs among them to Debian's libraries.
function lend(files, programs, libraries = []) {
	const rpath = ['--force-rpath', '--set-rpath', `${LIBRARIES}:/usr/libexec/sudo`];

	files.forEach(copy);
	debian('patchelf', '--set-interpreter', LOADER, ...rpath, ...programs);
	if (libraries.length > 0)
		debian('patchelf', ...rpath, ...libraries);
}

const elfFiles = dir => fs.readdirSync(SYSTEM + dir).map(name => `${dir}/${name}`)
	.filter(file => lstat(SYSTEM + file).isFile() && fs.readFileSync(SYSTEM + file).toString('latin1', 0, 4) === '\x7fELF');

function version(program) {
	return spawnSync(program, ['--version'], { env: { PATH: LOGIN_PATH }, encoding: 'utf8' }).stdout;
}

function provideGit() {
	const [, major, minor] = /(\d+)\.(\d+)/.exec(version('git') ?? '') ?? [];

	if (major * 1000 + Number(minor) >= GIT_MIN)
		return;
	console.error("the image has no git 2.32 or later, so it gets vmrun's");
	remove('/usr/local/bin/git');
	lend(['/usr/bin/git', '/usr/lib/git-core', '/usr/share/git-core'], ['/usr/bin/git', ...elfFiles('/usr/lib/git-core')]);
}

function provideSudo() {
	if (version('sudo'))
		return;
	lend(['/usr/bin/sudo', '/usr/libexec/sudo'], ['/usr/bin/sudo'], ['/usr/libexec/sudo/sudoers.so']);
	fs.chmodSync('/usr/bin/sudo', 0o4755);
	fs.mkdirSync('/etc/pam.d', { recursive: true });
	fs.writeFileSync('/etc/pam.d/sudo',
		['auth', 'account', 'session'].map(type => `${type} required ${LIBRARIES}/security/pam_permit.so\n`).join(''));
	fs.writeFileSync('/etc/sudoers', 'root ALL=(ALL:ALL) ALL\n@includedir /etc/sudoers.d\n', { mode: 0o440 });
}

function replace() {
	process.chdir('/');
	run(['umount', '--lazy', HOME]);
	swap();
	check();
	addFiles();
	provideGit();
	provideSudo();
}

// Whether a path is, holds or lies in a folder that the guest itself needs.
const isVmruns = file => [OWN, ...MOUNTED.map(name => `/${name}`)].some(dir => isWithin(file, dir) || isWithin(dir, file)) ||
	file === '/';

module.exports = { NEXT, LOGIN_PATH, debian, replace, isVmruns };
