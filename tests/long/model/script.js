// What the mock "model" does. A prompt that says "Add the note NAME", or "Fix the NAME loop", has it
// write NAME.txt with the agent's editing tool, then commit and push with the agent's shell tool.
// With "Run the tests with COMMAND", it commits and pushes that command's output as tested.txt.
'use strict';

const REPO = '/home/agent/repo';

// `tools` has write(path, text) and shell(command), which make calls in the agent's own terms. It is
// null for a side request, such as one for a title. Returns { call } or { text }.
function nextMove(texts, toolResults, tools) {
	const name = texts.join('\n').match(/(?:Add the note|Fix the(?= \w+ loop)) ([a-z0-9-]+)/)?.[1];
	const tests = texts.join('\n').match(/Run the tests with (\S+)/)?.[1];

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

	if (toolResults >= calls.length)
		return { text: `Finished with ${name}.` };
	return { call: { id: `call_${toolResults}`, ...calls[toolResults] } };
}

module.exports = { nextMove };
