// Gemini CLI's events. See watch.js and hook.js. It gives no cost.
'use strict';

const { readRecords, report, sum, usedInAll, usedMore } = require('./report');

// What it gives a hook in place of an answer, after an error.
const NO_ANSWER = '[no response text]';

function follow(steps) {
	let conversation;

	function takeResult({ status, error, stats }) {
		steps.end();
		if (status === 'error')
			steps.failed(error?.message ?? 'an unknown error');
		if (!stats)
			return;
		// Its output_tokens leave out the model's thoughts.
		report(usedMore(conversation, {
			input_tokens: stats.input_tokens,
			cached_tokens: stats.cached,
			output_tokens: stats.total_tokens - stats.input_tokens,
		}));
	}

	return (event) => {
		if (event.type === 'init')
			conversation = event.session_id;
		else if (event.type === 'message' && event.role === 'assistant')
			steps.stream(event.content);
		else if (event.type === 'tool_use')
			steps.tool(event.tool_name, event.parameters);
		else if (event.type === 'tool_result' && event.status === 'error')
			steps.toolFailed(event.error?.message ?? event.output);
		else if (event.type === 'error')
			steps.note(event.message);
		else if (event.type === 'result')
			takeResult(event);
	};
}

// A message is written again each time that it changes.
function usageOfTranscript(file) {
	const messages = readRecords(file, /"tokens":/).filter(({ tokens }) => tokens)
		.map(({ id, tokens: { input, cached, total } }) =>
			[id, { input_tokens: input, cached_tokens: cached, output_tokens: total - input }]);

	return sum([...new Map(messages).values()]);
}

function hook({ hook_event_name, prompt_response, session_id, transcript_path }) {
	if (hook_event_name !== 'AfterAgent')
		return { state: hook_event_name === 'Notification' ? 'asking' : 'waiting' };
	return {
		state: 'waiting',
		words: prompt_response !== NO_ANSWER && prompt_response,
		...usedInAll(session_id, usageOfTranscript(transcript_path)),
	};
}

module.exports = {
	structured: (args) => ['--output-format', 'stream-json', ...args],
	follow,
	unattendedWords: ['-p', '--prompt'],
	hook,
};
