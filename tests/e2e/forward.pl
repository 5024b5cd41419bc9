# The guest's web server in forward.bats. Takes an address and a port.
use strict;
use warnings;
use Digest::SHA 'sha1_base64';
use IO::Socket::IP;

my $listener = IO::Socket::IP->new(LocalHost => shift, LocalPort => shift, Listen => 512) or die $@;
my $ok = "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n";
my @crowd;

# Answers each short text frame in capitals.
sub websocket {
	my ($peer, $key) = @_;
	my $accept = sha1_base64($key . '258EAFA5-E914-47DA-95CA-C5AB0DC85B11');

	print $peer "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\n",
		"Connection: Upgrade\r\nSec-WebSocket-Accept: $accept=\r\n\r\n";
	while (read $peer, my $header, 6) {
		my (undef, $len, $mask) = unpack 'C C a4', $header;
		read $peer, my $text, $len &= 127;
		print $peer pack 'C C/a', 0x81, uc($text ^ substr $mask x $len, 0, $len);
	}
}

$SIG{CHLD} = $SIG{PIPE} = 'IGNORE';
while (my $peer = $listener->accept) {
	my $head = do { local $/ = "\r\n\r\n"; <$peer> } // next;

	# Nobody is answered until all 200 are connected.
	if ($head =~ m{^GET /crowd}) {
		next if push(@crowd, $peer) < 200;
		print $_ $ok, "together\n" for splice @crowd;
		next;
	}
	next if fork;
	if ($head =~ /^Sec-WebSocket-Key: (\S+)/m) {
		websocket($peer, $1);
	} elsif ($head =~ m{^GET /endless}) {
		1 while print $peer 'x' x 65536;
	} elsif ($head =~ m{^POST /count}) {
		my $body = do { local $/; <$peer> };
		print $peer length $body, "\n";
	} else {
		print $peer $ok, "hello from the guest\n";
	}
	exit;
}
