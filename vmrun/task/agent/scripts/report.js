// Tells the host what the agent is doing, through vmrun-report.
'use strict';

const { spawnSync } = require('child_process');
const fs = require('fs');
const os = require('os');
const path = require('path');

// More than the host keeps, and less than an argument can hold.
const WORDS_MAX = 8192;
const COUNTS = ['input_tokens', 'cached_tokens', 'output_tokens', 'cost_usd'];

// Takes vmrun-report's keys. A failure must not disturb the agent, so it is ignored.
function report(fields) {
	const args = Object.entries(fields).filter(([, value]) => value)
		.map(([key, value]) => `${key}=${String(value).slice(0, WORDS_MAX).replaceAll('\0', '')}`);

	if (args.length > 0)
		spawnSync('vmrun-report', args, { stdio: 'ignore' });
}

function parseOrNull(text) {
	try {
		return JSON.parse(text);
	} catch {
		return null;
	}
}

function readOrEmpty(file) {
	try {
		return fs.readFileSync(file, 'utf8');
	} catch {
		return '';
	}
}

// The objects in a file of JSON Lines, on the lines that match.
function readRecords(file, pattern) {
	return readOrEmpty(file).split('\n').filter((line) => pattern.test(line))
		.map(parseOrNull).filter(Boolean);
}

function eachCount(valueOf) {
	return Object.fromEntries(COUNTS.map((key) => [key, valueOf(key)]));
}

function sum(usages) {
	return eachCount((key) => usages.reduce((total, usage) => total + (usage[key] ?? 0), 0));
}

// The host adds up what it is told, while agents often give the total of a conversation, which may
// span several boots. So a file for each conversation has what the host has been told of it.
function account(conversation, newsOf) {
	const file = path.join(os.homedir(), '.local/state/vmrun-usage', encodeURIComponent(conversation));
	const told = sum([parseOrNull(readOrEmpty(file)) ?? {}]);
	const news = newsOf(told);

	try {
		fs.mkdirSync(path.dirname(file), { recursive: true });
		fs.writeFileSync(file, JSON.stringify(sum([told, news])));
	} catch {
		// A full disk may have some of it counted twice.
	}
	return news;
}

// Both return the fields to report.
const usedMore = (conversation, usage) => account(conversation, () => usage);
const usedInAll = (conversation, total) =>
	account(conversation, (told) => eachCount((key) => Math.max((total[key] ?? 0) - told[key], 0)));

module.exports = { parseOrNull, readOrEmpty, readRecords, report, sum, usedInAll, usedMore };
