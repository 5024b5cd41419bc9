// Anthropic's Messages API, with the tools of Claude Code and of opencode.
'use strict';

const { randomUUID } = require('crypto');
const { usage: { input, cached, output } } = require('./script');

const toolsByShell = {
	Bash: {
		write: (path, content) => ({ name: 'Write', input: { file_path: path, content } }),
		shell: (command) => ({ name: 'Bash', input: { command } }),
		ask: (question) => ({ name: 'AskUserQuestion', input: { questions: [{ ...question, multiSelect: false }] } }),
	},
	bash: {
		write: (path, content) => ({ name: 'write', input: { filePath: path, content } }),
		shell: (command) => ({ name: 'bash', input: { command, description: 'Commit' } }),
		ask: (question) => ({ name: 'question', input: { questions: [question] } }),
	},
};

function whole({ call, text }, { model }) {
	return {
		id: `msg_${randomUUID()}`,
		type: 'message',
		role: 'assistant',
		model,
		content: [call ? { type: 'tool_use', ...call } : { type: 'text', text }],
		stop_reason: call ? 'tool_use' : 'end_turn',
		stop_sequence: null,
		usage: { input_tokens: input - cached, cache_read_input_tokens: cached, output_tokens: output },
	};
}

function events(move, body) {
	const message = whole(move, body);
	const { content: [block], stop_reason, usage } = message;
	const [empty, delta] = move.call
		? [{ input: {} }, { type: 'input_json_delta', partial_json: JSON.stringify(block.input) }]
		: [{ text: '' }, { type: 'text_delta', text: block.text }];

	return [
		{ type: 'message_start', message: { ...message, content: [], stop_reason: null } },
		{ type: 'content_block_start', index: 0, content_block: { ...block, ...empty } },
		{ type: 'content_block_delta', index: 0, delta },
		{ type: 'content_block_stop', index: 0 },
		{ type: 'message_delta', delta: { stop_reason, stop_sequence: null }, usage },
		{ type: 'message_stop' },
	];
}

module.exports = {
	route: /^\/v1\/messages$/,
	streams: (url, body) => body.stream,
	tools: ({ tools = [] }) => tools.map(({ name }) => toolsByShell[name]).find(Boolean),
	toolResults: ({ messages }) => messages.flatMap(({ content }) => content)
		.filter(({ type }) => type === 'tool_result').length,
	whole,
	events,
};
