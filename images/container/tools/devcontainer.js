// Has the reference tool read and build a dev container. It never runs `up`, which would act on
// initializeCommand, mounts and runArgs.
'use strict';

const fs = require('fs');
const path = require('path');
const { REPO, run, capture, parseVariables, checkInRepo } = require('./common');
const compose = require('./compose');
const mounts = require('./mounts');
const { HOOKS } = require('./lifecycle');

const HOST_KEYS = ['initializeCommand', 'runArgs', 'appPort', 'forwardPorts', 'secrets', 'hostRequirements'];

// Its stack traces, excerpts of generated files and harmless complaints would hide the cause of a failure.
const NOISE = String.raw`s/^\[[0-9T:.-]+Z\] ?//; /^ *(at |[0-9]+ \||-*$|Failed to fetch control manifest|Files to omit)/d`;

function tool(command, file, ...args) {
	const script = `{ devcontainer "$@" 2>&1 >&3 | sed -Eu '${NOISE}' >&2; exit $PIPESTATUS; } 3>&1`;

	return capture(['bash', '-c', script, 'bash', command, '--workspace-folder', REPO, '--config', file, ...args],
		{ name: `devcontainer ${command}`, env: compose.environment });
}

function checkPaths(config, dir) {
	const paths = {
		'build.context': config.build?.context ?? config.context,
		'build.dockerfile': config.build?.dockerfile ?? config.dockerFile,
		dockerComposeFile: config.dockerComposeFile,
	};

	for (const [key, value] of Object.entries(paths))
		for (const each of [value ?? []].flat())
			checkInRepo(key, path.resolve(dir, each));
}

// The tool has replaced them by the time that it prints anything.
function localVariables(file) {
	const text = fs.readFileSync(file, 'utf8').replace(/^\s*\/\/.*/gm, '');

	return [...text.matchAll(/\$\{(?:localEnv|env):(\w+)/g)].map(match => `\${localEnv:${match[1]}}`);
}

// The file may know the clone by the checkout's name, which here is always "repo".
function workspaceMounts({ workspaceMount }, project) {
	const whole = { type: 'bind', source: REPO };
	const given = mounts.parse(workspaceMount ?? '', 'workspaceMount');

	return [
		...given.target ? [mounts.isOfClone(given) ? given : { ...given, ...whole }] : [],
		{ ...whole, target: `/workspaces/${project}` },
	];
}

// For such a file, all that the tool's build would do is to add a label to the image.
const namesOnlyImage = config => typeof config.image === 'string' &&
	!config.build && !config.dockerFile && !config.dockerComposeFile && Object.keys(config.features ?? {}).length === 0;

function build(file, project, name, createContainer) {
	// If the container has this label, the tool takes the file's keys to be in the image already.
	const read = (label, ...args) => JSON.parse(tool('read-configuration', file, '--id-label', `${label}=1`, ...args));
	const { configuration: config, workspace } = read(name);
	const isBuilt = !namesOnlyImage(config);

	checkPaths(config, path.dirname(file));

	const model = config.dockerComposeFile && compose.read(config, path.dirname(file));

	if (isBuilt) {
		tool('build', file, '--image-name', name);
	} else {
		run(['docker', 'pull', '--', config.image]);
		run(['docker', 'tag', '--', config.image, name]);
	}

	const container = createContainer({ ...model?.variables, ...config.containerEnv });
	// With what the base image and the features add.
	const merged = read(isBuilt ? name : 'absent', '--include-merged-configuration', '--container-id', name).mergedConfiguration;

	return {
		user: merged.remoteUser || merged.containerUser || model?.user || container.User,
		env: { ...parseVariables(container.Env ?? []), ...merged.containerEnv },
		remoteEnv: merged.remoteEnv,
		probe: merged.userEnvProbe ?? 'loginInteractiveShell',
		ignored: [
			...HOST_KEYS.filter(key => Object.keys(merged[key] ?? {}).length > 0 || merged[key] > 0),
			...!model && merged.overrideCommand === false ? ['overrideCommand'] : [],
			...localVariables(file),
			...model?.ignored ?? [],
		],
		folder: workspace.workspaceFolder ?? REPO,
		mounts: [
			...model?.mounts ?? [],
			...workspaceMounts(workspace, project),
			...(merged.mounts ?? []).map(mount => mounts.parse(mount, 'mounts')),
		],
		hooks: Object.fromEntries(HOOKS.map(hook => [hook, merged[`${hook}s`] ?? []])),
		entrypoints: merged.entrypoints ?? [],
		compose: model?.hasOthers ? model : undefined,
	};
}

module.exports = { build };
