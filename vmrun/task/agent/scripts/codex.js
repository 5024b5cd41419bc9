// Codex's events. See watch.js and hook.js. It gives tokens as a conversation's total, and no cost.
'use strict';

const { spawn } = require('child_process');
const fs = require('fs');
const { readRecords, report, usedInAll } = require('./report');

const TRANSCRIPT_POLL_MS = 2000;

function usageOf({ input_tokens, cached_input_tokens, output_tokens }) {
	return { input_tokens, cached_tokens: cached_input_tokens, output_tokens };
}

function showStart(steps, item) {
	if (item.type === 'command_execution')
		steps.tool('shell', item.command.replace(/^\S+ -l?c (["']?)(.*)\1$/s, '$2'));
	else if (item.type === 'file_change')
		item.changes.forEach(({ kind, path }) => steps.tool(kind, path));
	else if (item.type === 'mcp_tool_call')
		steps.tool(`${item.server}.${item.tool}`, item.arguments);
	else if (item.type === 'web_search')
		steps.tool('search', item.query);
}

function showEnd(steps, item) {
	if (item.type === 'agent_message')
		steps.say(item.text);
	else if (item.type === 'error')
		steps.note(item.message);
	else if (item.status === 'failed')
		steps.toolFailed(item.aggregated_output ?? item.error?.message);
}

function follow(steps) {
	const started = new Set();
	let conversation;

	return ({ type, item, thread_id, usage, error, message }) => {
		conversation = thread_id ?? conversation;
		if (item && !started.has(item.id))
			showStart(steps, item);
		started.add(item?.id);
		if (type === 'item.completed') {
			showEnd(steps, item);
		} else if (type === 'turn.completed') {
			steps.answer();
			report(usedInAll(conversation, usageOf(usage)));
		} else if (type === 'turn.failed') {
			steps.failed(error.message);
		} else if (type === 'error') {
			steps.note(message);
		}
	};
}

function usedSoFar({ session_id, transcript_path }) {
	const counts = readRecords(transcript_path, /"type":"token_count"/);
	const total = counts.findLast(({ payload }) => payload?.info)?.payload.info.total_token_usage;

	return usedInAll(session_id, usageOf(total ?? {}));
}

// No hook runs when a turn fails, so a process of ours waits for the turn's end in the transcript.
function awaitFailure(event, codexPid) {
	let size;
	const timer = setInterval(() => {
		const before = size;

		size = fs.statSync(event.transcript_path, { throwIfNoEntry: false })?.size;
		if (!fs.existsSync(`/proc/${codexPid}`))
			clearInterval(timer);
		if (size === before)
			return;

		const turns = readRecords(event.transcript_path, /"type":"(task_started|task_complete|turn_aborted)"/);
		const { type, turn_id, error } = turns.at(-1)?.payload ?? {};

		if (type === 'task_started' && turn_id === event.turn_id)
			return;
		clearInterval(timer);
		if (error && turn_id === event.turn_id)
			report({ state: 'failed', words: error.message, ...usedSoFar(event) });
	}, TRANSCRIPT_POLL_MS);
}

function hook(event) {
	if (event.hook_event_name === 'PermissionRequest')
		return { state: 'asking' };
	if (event.hook_event_name !== 'UserPromptSubmit')
		return { state: 'waiting', words: event.last_assistant_message, ...usedSoFar(event) };

	const args = [__filename, JSON.stringify({ ...event, prompt: undefined }), process.ppid];

	spawn(process.execPath, args, { detached: true, stdio: 'ignore' }).unref();
	return { state: 'working' };
}

if (require.main === module)
	awaitFailure(JSON.parse(process.argv[2]), process.argv[3]);

module.exports = {
	structured: (args) => args.toSpliced(args.indexOf('exec') + 1, 0, '--json'),
	follow,
	unattendedWords: ['exec', 'e'],
	hook,
};
