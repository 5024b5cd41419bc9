// Google's generateContent API, with the tools of Gemini CLI.
'use strict';

const { usage } = require('./script');

const geminiTools = {
	write: (path, content) => ({ name: 'write_file', args: { file_path: path, content } }),
	shell: (command) => ({ name: 'run_shell_command', args: { command } }),
	ask: (question) => ({ name: 'ask_user', args: { questions: [{ ...question, type: 'choice' }] } }),
};

// Gemini CLI first asks how hard the prompt is, and asks again until the answer fits its schema.
function instanceOf({ properties }) {
	return Object.fromEntries(Object.entries(properties).map(([name, { type, enum: choices }]) =>
		[name, choices?.[0] ?? (/string/i.test(type) ? 'text' : 1)]));
}

function whole({ call, text }, { generationConfig }) {
	const schema = generationConfig?.responseJsonSchema;
	const answer = schema ? JSON.stringify(instanceOf(schema)) : text;
	const parts = [call ? { functionCall: call } : { text: answer }];

	return {
		candidates: [{ index: 0, content: { role: 'model', parts }, finishReason: 'STOP' }],
		usageMetadata: {
			promptTokenCount: usage.input,
			cachedContentTokenCount: usage.cached,
			candidatesTokenCount: usage.output,
			totalTokenCount: usage.input + usage.output,
		},
	};
}

module.exports = {
	route: /^\/v1\w*\/models\/[^/]+:(streamG|g)enerateContent$/,
	streams: (url) => url.endsWith(':streamGenerateContent'),
	tools: ({ tools }) => tools?.length ? geminiTools : null,
	toolResults: ({ contents }) => contents.flatMap(({ parts }) => parts)
		.filter(({ functionResponse }) => functionResponse).length,
	whole,
	events: (move, body) => [whole(move, body)],
};
