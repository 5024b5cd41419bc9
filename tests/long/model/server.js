// A stand-in for the model vendors' APIs, over TLS on loopback.
//
//   node server.js DIR
//
// DIR holds `key` and `cert`. It gets `port`, once the server listens, and `requests`, with a line
// of JSON for each request. A conversation's next move follows from the request alone, so any number
// of agents can share one server.
'use strict';

const fs = require('fs');
const https = require('https');
const path = require('path');
const { nextMove } = require('./script');

const apis = [require('./anthropic'), require('./gemini'), require('./openai')];
const dir = process.argv[2];

function keyOf({ headers }) {
	return headers['x-api-key'] ?? headers['x-goog-api-key'] ??
		headers.authorization?.replace(/^Bearer /, '') ?? null;
}

// Every string in a JSON value: prompts and instructions, wherever an API puts them.
function textsOf(value) {
	if (typeof value === 'string')
		return [value];
	return value && typeof value === 'object' ? Object.values(value).flatMap(textsOf) : [];
}

function sendJson(response, status, value) {
	response.writeHead(status, { 'content-type': 'application/json' });
	response.end(JSON.stringify(value));
}

function sendEvents(response, events) {
	response.writeHead(200, { 'content-type': 'text/event-stream' });
	for (const event of events) {
		if (event.type)
			response.write(`event: ${event.type}\n`);
		response.write(`data: ${JSON.stringify(event)}\n\n`);
	}
	response.end();
}

async function serve(request, response) {
	const chunks = [];

	for await (const chunk of request)
		chunks.push(chunk);

	const url = request.url.split('?')[0];
	const api = request.method === 'POST' && apis.find(({ route }) => route.test(url));
	const body = api ? JSON.parse(Buffer.concat(chunks)) : null;
	const texts = textsOf(body);

	fs.appendFileSync(path.join(dir, 'requests'),
		JSON.stringify({ method: request.method, url, key: keyOf(request), texts }) + '\n');
	if (!api)
		return sendJson(response, 404, { error: { message: `the mock has no ${url}` } });

	const move = nextMove(texts, api.toolResults(body), api.tools(body));

	if (api.streams(url, body))
		return sendEvents(response, api.events(move, body));
	sendJson(response, 200, api.whole(move, body));
}

const server = https.createServer({
	key: fs.readFileSync(path.join(dir, 'key')),
	cert: fs.readFileSync(path.join(dir, 'cert')),
}, (request, response) => serve(request, response).catch((error) => {
	console.error(error);
	// Not a 5xx, which agents retry for minutes.
	sendJson(response, 400, { error: { message: `the mock failed: ${error.message}` } });
}));

server.listen(0, '127.0.0.1', () => {
	fs.writeFileSync(path.join(dir, 'port'), `${server.address().port}\n`);
});
