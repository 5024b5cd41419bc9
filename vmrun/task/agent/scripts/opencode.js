// opencode's events: those of `opencode run`, for watch.js, and those that its plugins get.
'use strict';

const { report } = require('./report');

function usageOfStep({ tokens: { input, output, reasoning, cache }, cost }) {
	return {
		input_tokens: input + cache.read + cache.write,
		cached_tokens: cache.read,
		output_tokens: output + reasoning,
		cost_usd: cost,
	};
}

const reasonOf = (error) => error.data?.message ?? error.name;

// It tells of a tool's use only once that is over.
function showTool(steps, { tool, state }) {
	steps.tool(tool, state.input);
	if (state.status === 'error' || state.metadata?.exit)
		steps.toolFailed(state.error ?? state.output);
}

function follow(steps) {
	return ({ type, part, error }) => {
		if (type === 'text' && part.text.trim()) {
			steps.stream(part.text.trim());
			steps.end();
		} else if (type === 'tool_use') {
			showTool(steps, part);
		} else if (type === 'step_finish') {
			report(usageOfStep(part));
		} else if (type === 'error') {
			steps.failed(reasonOf(error));
		}
	};
}

// Returns the function that gets each event of an interactive opencode.
function followSessions() {
	const subagents = new Set();
	let current;

	function enter(state, words) {
		if (state !== current || words)
			report({ state, words });
		current = state;
	}

	enter('waiting');
	return ({ type, properties: { sessionID, info, part, status, error, questions } = {} }) => {
		if (type === 'session.created' && info.parentID)
			subagents.add(info.id);
		else if (part?.type === 'step-finish')
			report(usageOfStep(part));
		else if (type === 'question.asked')
			enter('asking', questions[0]?.question);
		else if (type === 'question.replied')
			enter('working');
		else if (subagents.has(sessionID))
			return;
		else if (part?.type === 'text' && part.time?.end)
			report({ words: part.text });
		else if (type === 'session.error' && error && error.name !== 'MessageAbortedError')
			enter('failed', reasonOf(error));
		else if (type === 'session.status' && status.type !== 'idle')
			enter('working');
		else if (type === 'session.status' && current !== 'failed')
			enter('waiting');
	};
}

module.exports = {
	structured: (args) => args.toSpliced(args.indexOf('run') + 1, 0, '--format', 'json'),
	follow,
	followSessions,
};
