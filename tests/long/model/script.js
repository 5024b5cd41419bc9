// What the mock "model" does. A prompt that says "Add the note NAME", or "Fix the NAME loop", has it
// write NAME.txt with the agent's editing tool, then commit and push with the agent's shell tool.
// With "Run the tests with COMMAND", it commits and pushes that command's output as tested.txt.
// "Refuse this request" gets an error, and "Ask me" a question in a dialog. A conversation may ask for one note after another.
'use strict';

const REPO = '/home/agent/repo';

// `tools` has write(path, text), shell(command) and perhaps ask(question), which make calls in the
// agent's own terms. It is null for a side request, such as one for a title.
// Returns { call } or { text }.
function nextMove(texts, toolResults, tools) {
	const asked = texts.join('\n').matchAll(/(?:Add the note|Fix the(?= \w+ loop)) ([a-z0-9-]+)/g);
	const names = [...new Set(Array.from(asked, (match) => match[1]))];
	const name = names.at(-1);
	const tests = texts.join('\n').match(/Run the tests with (\S+)/)?.[1];

	if (texts.some((text) => text.includes('Refuse this request')))
		throw new Error('it was asked to');
	if (tools?.ask && toolResults === 0 && texts.some((text) => text.startsWith('Ask me'))) {
		const options = ['Red', 'Blue'].map((label) => ({ label, description: label }));

		return { call: { id: 'call_0', ...tools.ask({ question: 'Which colour?', header: 'Colour', options }) } };
	}
	if (tests && tools) {
		const call = tools.shell(`${tests} >tested.txt && git add tested.txt && git commit -m Test && git push`);

		return toolResults > 0 ? { text: 'The tests have run.' } : { call: { id: 'call_0', ...call } };
	}
	if (!name || !tools)
		return { text: 'Nothing to do.' };

	const calls = [
		tools.write(`${REPO}/${name}.txt`, `A note from ${name}\n`),
		tools.shell(`git add ${name}.txt && git commit -m 'Add ${name}' && git push`),
	];
	const step = toolResults - (names.length - 1) * calls.length;

	if (step >= calls.length)
		return { text: `Finished with ${name}.` };
	return { call: { id: `call_${toolResults}`, ...calls[step] } };
}

// What every answer claims to have used. The input includes the cached tokens.
const usage = { input: 1000, cached: 600, output: 30 };

module.exports = { nextMove, usage };
