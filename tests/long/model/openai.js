// OpenAI's Responses API, with the tools of Codex.
'use strict';

const { randomUUID } = require('crypto');
const { usage } = require('./script');

function patchToAdd(path, text) {
	return `*** Begin Patch\n*** Add File: ${path}\n${text.replace(/.*\n/g, '+$&')}*** End Patch\n`;
}

// Codex offers one tool, which runs JavaScript that calls the others.
function exec(tool, argument) {
	return { name: 'exec', input: `text(await tools.${tool}(${JSON.stringify(argument)}));` };
}

const codexTools = {
	write: (path, text) => exec('apply_patch', patchToAdd(path, text)),
	shell: (cmd) => exec('exec_command', { cmd, yield_time_ms: 30000 }),
};

function offersExec({ tools = [] }) {
	return tools.some((tool) => tool.name === 'exec' || offersExec(tool));
}

function itemFor({ call, text }) {
	const item = call
		? { type: 'custom_tool_call', ...call, call_id: call.id }
		: { type: 'message', role: 'assistant', content: [{ type: 'output_text', text }] };

	return { ...item, id: `item_${randomUUID()}`, status: 'completed' };
}

function whole(move, { model }) {
	return {
		id: `resp_${randomUUID()}`,
		object: 'response',
		status: 'completed',
		model,
		output: [itemFor(move)],
		usage: {
			input_tokens: usage.input,
			input_tokens_details: { cached_tokens: usage.cached },
			output_tokens: usage.output,
			total_tokens: usage.input + usage.output,
		},
	};
}

function events(move, body) {
	const response = whole(move, body);
	const [item] = response.output;

	return [
		{ type: 'response.created', response: { ...response, status: 'in_progress', output: [] } },
		{ type: 'response.output_item.added', output_index: 0, item },
		{ type: 'response.output_item.done', output_index: 0, item },
		{ type: 'response.completed', response },
	];
}

module.exports = {
	route: /^\/v1\/responses$/,
	streams: (url, body) => body.stream,
	// A request for a title offers the tools too, but wants its answer in a format.
	tools: (body) => !body.text?.format && [body, ...body.input].some(offersExec) ? codexTools : null,
	toolResults: ({ input }) => input.filter(({ type }) => type?.endsWith('_call_output')).length,
	whole,
	events,
};
