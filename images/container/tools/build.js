// build.js devcontainer|dockerfile FILE PROJECT: runs as root in a build's VM. It has Docker build the
// clone's image, and makes that image the root of the disk.
//
// Its standard output is a report for the host, as fields that end in NUL: see container/report.h.
'use strict';

const fs = require('fs');
const { REPO, Failure, run, capture, parseVariables } = require('./common');
const devcontainer = require('./devcontainer');
const compose = require('./compose');
const inputs = require('./inputs');
const lifecycle = require('./lifecycle');
const mounts = require('./mounts');
const root = require('./root');
const user = require('./user');

// Of both the image and its container, which is never started.
const NAME = 'vmrun-environment';

function createContainer(variables) {
	run(['docker', 'create', '--name', NAME, '--label', `${NAME}=1`,
		...Object.entries(variables).map(pair => `--env=${pair.join('=')}`), NAME, 'none'], { stdio: [0, 'ignore', 2] });
	return JSON.parse(capture(['docker', 'container', 'inspect', NAME]))[0].Config;
}

// Each kind builds the image, has its container made, and returns what the guest needs besides the files.
const kinds = {
	devcontainer: (file, project) => devcontainer.build(file, project, NAME, createContainer),

	dockerfile(file) {
		run(['docker', 'build', '--progress=plain', '--tag', NAME, '--file', file, REPO]);

		const { User, Env } = createContainer({});

		return { user: User, env: parseVariables(Env ?? []), ignored: [], mounts: [], hooks: {}, entrypoints: [] };
	},
};

function exportContainer() {
	console.error('unpacking the image');
	fs.mkdirSync(root.NEXT);
	run(['bash', '-o', 'pipefail', '-c', `docker export ${NAME} |
		tar --extract --preserve-permissions --numeric-owner --xattrs --xattrs-include='*' --directory ${root.NEXT}`],
	{ name: 'docker export' });
}

// Leaves the layer nothing of Docker's but these images.
function stopDocker(images) {
	const ids = (...args) => capture(['docker', 'image', ...args]).split('\n').filter(Boolean);
	const quietly = (...args) => run(['docker', ...args], { stdio: [0, 'ignore', 2] });

	if (images.length > 0) {
		const kept = ids('inspect', '--format={{.Id}}', ...images);
		const others = new Set(ids('ls', '--quiet', '--no-trunc').filter(id => !kept.includes(id)));

		quietly('rm', '--volumes', NAME);
		if (others.size > 0)
			quietly('image', 'rm', '--force', ...others);
		quietly('builder', 'prune', '--all', '--force');
	} else {
		quietly('system', 'prune', '--all', '--volumes', '--force');
	}
	run(['sh', '-c', 'pid=$(cat /run/docker.pid) && kill $pid && tail --pid=$pid --sleep-interval=0.1 -f /dev/null'],
		{ name: 'stopping Docker' });
}

function main(kind, file, project) {
	const watch = inputs.watch();
	const plan = kinds[kind](`${REPO}/${file}`, project);

	exportContainer();
	stopDocker(plan.compose ? compose.prepareOthers(plan.compose) : []);

	const read = inputs.collect(watch);

	root.replace();

	const account = user.adopt(plan.user);
	const { ignored, folders } = mounts.apply(plan.mounts, plan.folder);

	if (plan.compose)
		compose.nameServices(plan.compose);

	const env = { ...user.probeEnvironment(account, plan.env, plan.probe), ...plan.remoteEnv };

	// git finds the guest's remote helper there.
	if (env.PATH && !env.PATH.split(':').includes('/usr/bin'))
		env.PATH += ':/usr/bin';

	const report = {
		env: Object.entries(env).filter(([, value]) => value != null).map(pair => pair.join('=')),
		ignored: [...new Set([...plan.ignored, ...ignored])],
		...read,
		...lifecycle.install(plan, account, folders),
	};

	for (const [key, values] of Object.entries(report))
		process.stdout.write(values.map(value => `${key}=${value}\0`).join(''));
}

try {
	main(...process.argv.slice(2));
} catch (error) {
	console.error(error instanceof Failure ? error.message : error);
	process.exitCode = 1;
}
