// Shows what an unattended agent does, in the same form for every agent, and reports its words.
'use strict';

const { report } = require('./report');

const LINE_MAX = 200;
const FAILURE_LINES_MAX = 5;

// The arguments that say most about the use of a tool, best first.
const TELLING_KEYS = ['command', 'file_path', 'filePath', 'pattern', 'query', 'url', 'path', 'description'];

function shorten(line) {
	return line.length > LINE_MAX ? `${line.slice(0, LINE_MAX)}...` : line;
}

function describe(input) {
	if (typeof input === 'string')
		return input;
	return String(TELLING_KEYS.map((key) => input[key]).find(Boolean) ?? JSON.stringify(input));
}

class Steps {
	hasFailed = false;
	#said = ''; // not shown yet, since it may turn out to be the answer
	#streamed = ''; // since the last step

	// Whole words of an agent whose standard output has only its last.
	say(text) {
		this.#settle();
		this.#said = text;
		report({ words: text });
	}

	// Those last words, which by default are what was said last.
	answer(text = this.#said) {
		if (text === this.#said)
			this.#said = '';
		this.#settle();
		if (text)
			process.stdout.write(`${text}\n`);
	}

	// A piece of the words of an agent whose standard output has them all.
	stream(piece) {
		this.#streamed += piece;
		process.stdout.write(piece);
	}

	tool(name, input) {
		this.note(shorten(`> ${name} ${describe(input ?? '').replace(/\s+/g, ' ')}`.trim()));
	}

	toolFailed(output) {
		const lines = (output?.trim() || 'failed').split('\n').slice(-FAILURE_LINES_MAX);

		this.note(lines.map((line) => shorten(`  ! ${line}`)).join('\n'));
	}

	// The agent has given up.
	failed(reason) {
		this.note(`Failed: ${reason}`);
		this.hasFailed = true;
		report({ words: reason });
	}

	note(text) {
		this.#settle();
		process.stderr.write(`${text}\n`);
	}

	end() {
		this.#settle();
	}

	#settle() {
		if (this.#said)
			process.stderr.write(`${this.#said}\n`);
		if (this.#streamed && !this.#streamed.endsWith('\n'))
			process.stdout.write('\n');
		report({ words: this.#streamed.trim() });
		this.#said = this.#streamed = '';
	}
}

module.exports = { Steps };
