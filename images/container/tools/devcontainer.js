// Has the reference tool read and build a dev container. It never runs `up`, which would act on
// initializeCommand, mounts and runArgs.
'use strict';

const fs = require('fs');
const path = require('path');
const { REPO, capture, parseVariables, checkInRepo } = require('./common');
const compose = require('./compose');
const { HOOKS } = require('./lifecycle');

const HOST_KEYS = ['initializeCommand', 'mounts', 'runArgs', 'appPort', 'forwardPorts', 'secrets'];

// Its stack traces and excerpts of generated files would push the cause of a failure out of the last lines.
const NOISE = String.raw`s/^\[[0-9T:.-]+Z\] ?//; /^ *(at |[0-9]+ \||-*$)/d`;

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

// Where the file expects the clone. It may know that by the checkout's name, which here is always "repo".
function workspaceLinks(workspace, project) {
	const target = /(?:^|,)(?:target|dst|destination)=([^,]+)/.exec(workspace.workspaceMount ?? '')?.[1];

	return [target, `/workspaces/${project}`].filter(Boolean).map(link => [link, REPO]);
}

function build(file, project, name, createContainer) {
	const { configuration: config, workspace } = JSON.parse(tool('read-configuration', file));

	checkPaths(config, path.dirname(file));

	const model = config.dockerComposeFile && compose.read(config, path.dirname(file));

	tool('build', file, '--image-name', name);

	const container = createContainer({ ...model?.variables, ...config.containerEnv });
	// With what the base image and the features add.
	const merged = JSON.parse(tool('read-configuration', file, '--include-merged-configuration',
		'--container-id', name, '--id-label', `${name}=1`)).mergedConfiguration;
	const folder = workspace.workspaceFolder ?? REPO;

	return {
		user: merged.remoteUser || merged.containerUser || model?.user || container.User,
		env: { ...parseVariables(container.Env ?? []), ...merged.containerEnv },
		remoteEnv: merged.remoteEnv,
		probe: merged.userEnvProbe ?? 'loginInteractiveShell',
		ignored: [
			...HOST_KEYS.filter(key => Object.keys(merged[key] ?? {}).length > 0 || merged[key] > 0),
			...localVariables(file),
			...model?.ignored ?? [],
		],
		folder,
		links: [...model?.links ?? [], ...workspaceLinks(workspace, project), [folder, REPO, 'if missing']],
		hooks: Object.fromEntries(HOOKS.map(hook => [hook, merged[`${hook}s`] ?? []])),
		entrypoints: merged.entrypoints ?? [],
		compose: model?.hasOthers ? model : undefined,
	};
}

module.exports = { build };
