# In a guest: goes past the host's limits, in the way that the first argument names.
use strict;
use warnings;

my ($FETCH, $PUSH, $SAVE, $PROXY) = (2, 3, 4, 5);
-d '/shares/limits' or die "this is for a vmrun guest\n";
$SIG{PIPE} = 'IGNORE';

sub start_dialling {
	my ($port, $flags) = @_;
	my ($vsock, $stream, $host) = (40, 1, 2);
	socket(my $sock, $vsock, $stream | $flags, 0) or die "socket: $!\n";
	return connect($sock, pack 'SSLLL', $vsock, 0, $port, $host, 0) || $!{EINPROGRESS} ? $sock : ();
}

sub dial { return start_dialling($_[0], 0) }

# Many at once, since an emulated guest that waits for each is too slow to be a flood.
sub burst {
	my ($port, $nonblocking) = (@_, 2048);
	return map { start_dialling($port, $nonblocking) } 1 .. 30;
}

# What the host has said within that many seconds.
sub answer {
	my ($sock, $seconds) = @_;
	vec(my $set = '', fileno $sock, 1) = 1;
	select $set, undef, undef, $seconds;
	return '' unless vec $set, fileno $sock, 1;
	sysread $sock, my $text, 4096;
	return $text // '';
}

my %ways = (
	# Sends standard input as a push, and prints what git would show of the answer.
	push => sub {
		my $sock = dial($PUSH) or die "connect: $!\n";
		syswrite $sock, do { local $/; <STDIN> };
		while (read $sock, my $len, 4) {
			hex $len and read $sock, my $packet, hex($len) - 4 or next;
			print $packet if $packet =~ s/^\x02//;
		}
	},
	# Holds connections open until one is refused.
	streams => sub {
		my @held;
		while (my $sock = dial($PROXY)) {
			push @held, $sock unless answer($sock, 0.03);
		}
		print "$!\n";
	},
	files => sub {
		my @held;
		while (open my $file, '<', $0) { push @held, $file }
		print "$!\n";
	},
	# Connects to a port until it is told why it may not.
	rate => sub {
		while (1) {
			my @socks = burst($_[0]);
			my $answer = @socks ? answer($socks[-1], 0.2) : '';
			return print $answer if $answer =~ /limit/;
		}
	},
	flood => sub {
		while (1) { for my $port ($FETCH, $SAVE, $PROXY) { answer($_, 0.001) for burst($port) } }
	},
);
my $way = shift;
$ways{$way}->(@ARGV);
