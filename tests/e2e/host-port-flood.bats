#!/usr/bin/env bats
# A guest cannot hold more connections to host ports than the limit.
# shellcheck disable=SC2016,SC2154 # perl expands these; the helpers set variables

load helpers

# Greets each client, and hangs up only when it does.
server='use IO::Select; use IO::Socket::INET; $| = 1;
	$server = IO::Socket::INET->new(LocalAddr => "127.0.0.1", Listen => 600);
	print $server->sockport;
	for ($all = IO::Select->new($server); ;) {
		for ($all->can_read) {
			if ($_ != $server) { $all->remove($_); close $_; next }
			$client = $server->accept; print $client "hi\n"; $all->add($client);
		}
	}'

# holds COUNT WANTED: of so many streams at once, which go round the guest's own relay, WANTED are greeted.
holds() {
	[[ $(vmrun exec t -- perl -e 'for (1 .. shift) { socket(my $s, 40, 1, 0) or die $!;
		connect($s, pack("S S L L x4", 40, 0, 65536 + 80, 2)); push @held, $s if <$s> }
		print scalar @held' "$1" </dev/null) == "$2" ]]
}

@test "connections beyond the limit are closed and shown, and the port works again afterwards" {
	perl -e "$server" >../port 3>&- &
	helper_pids+=($!)
	eventually 30 test -s ../port
	start_task t --host-port "80:$(<../port)"

	holds 520 512
	assert_contains "$(vmrun show t)" 'too many connections to host ports are open'
	eventually 60 holds 20 20
}
