// The plugin by which an interactive opencode reports what it does.
import opencode from './opencode.js';

export async function vmrun() {
	if ('VMRUN_WATCHED' in process.env || process.argv.includes('run'))
		return {};

	const take = opencode.followSessions();

	return { event: async ({ event }) => take(event) };
}
