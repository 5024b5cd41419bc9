// Claude Code's events. See watch.js and hook.js.
'use strict';

const { readRecords, report, sum, usedInAll, usedMore } = require('./report');

function usageOfMessage({ usage }) {
	const cached = usage.cache_read_input_tokens ?? 0;

	return {
		input_tokens: usage.input_tokens + cached + (usage.cache_creation_input_tokens ?? 0),
		cached_tokens: cached,
		output_tokens: usage.output_tokens,
	};
}

// Of a whole conversation, with its subagents and side requests.
function usageOfModels(models) {
	return sum(Object.values(models ?? {}).map((model) => ({
		input_tokens: model.inputTokens + model.cacheReadInputTokens + model.cacheCreationInputTokens,
		cached_tokens: model.cacheReadInputTokens,
		output_tokens: model.outputTokens,
		cost_usd: model.costUSD,
	})));
}

// Totals are written when Claude Code exits. Later messages have only tokens, on each of their blocks.
function usageOfTranscript(file) {
	const records = readRecords(file, /"type":"(assistant|cost-state)"/);
	const last = records.findLastIndex(({ type }) => type === 'cost-state');
	const messages = records.slice(last + 1).filter(({ type }) => type === 'assistant')
		.map(({ message }) => [message.id, usageOfMessage(message)]);

	return sum([usageOfModels(records[last]?.modelUsage), ...new Map(messages).values()]);
}

function textOf(content) {
	return Array.isArray(content) ? content.map(({ text }) => text ?? '').join('\n') : content;
}

function follow(steps) {
	const counted = new Set();

	function takeAssistant({ message, parent_tool_use_id: isSubagent, session_id }) {
		for (const block of message.content) {
			if (block.type === 'tool_use')
				steps.tool(block.name, block.input);
			else if (block.type === 'text' && !isSubagent)
				steps.say(block.text);
		}
		if (message.usage && !counted.has(message.id))
			report(usedMore(session_id, usageOfMessage(message)));
		counted.add(message.id);
	}

	// A background job can wake the agent again, so a result need not be the end.
	function takeResult({ result, errors, subtype, is_error, session_id, modelUsage }) {
		const words = result ?? errors?.join('\n') ?? subtype;

		steps.answer(words);
		steps.hasFailed = is_error;
		report({ words, ...usedInAll(session_id, usageOfModels(modelUsage)) });
	}

	return (event) => {
		if (event.type === 'assistant')
			takeAssistant(event);
		else if (event.type === 'user' && Array.isArray(event.message.content))
			event.message.content.filter(({ is_error }) => is_error)
				.forEach(({ content }) => steps.toolFailed(textOf(content)));
		else if (event.type === 'result')
			takeResult(event);
		else if (event.subtype === 'api_retry')
			steps.note(`Trying again after an error: ${event.error_status ?? event.error}`);
		else if (event.subtype === 'model_fallback')
			steps.note(event.content);
	};
}

function hook(event) {
	const used = () => usedInAll(event.session_id, usageOfTranscript(event.transcript_path));

	switch (event.hook_event_name) {
	case 'Stop':
		return { state: 'waiting', words: event.last_assistant_message, ...used() };
	case 'StopFailure':
		return { state: 'failed', words: event.last_assistant_message, ...used() };
	case 'SessionEnd':
		return used();
	case 'PermissionRequest':
		return { state: 'asking', words: event.tool_input?.questions?.[0].question };
	case 'Notification':
		return { state: event.notification_type === 'idle_prompt' ? 'waiting' : 'asking' };
	default:
		return { state: 'waiting' };
	}
}

module.exports = {
	structured: (args) => ['--output-format', 'stream-json', '--verbose', ...args],
	follow,
	unattendedWords: ['-p', '--print'],
	hook,
};
