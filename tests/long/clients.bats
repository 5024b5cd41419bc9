#!/usr/bin/env bats
# Real clients that follow no proxy variable reach a server only once a rule allows it. The image
# stays in the test data, so only the first run builds it.
#
# The database and ssh servers run in the guest as well, so that this machine needs neither. Their
# clients leave the VM for server.test, which leads back in through `vmrun forward`.
# shellcheck disable=SC2154,SC2016 # the helpers and `run` set variables; the guest expands scripts

load ../e2e/helpers
load ../e2e/internet

vm_timeout_s=2400

serve_https() {
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=test \
		-addext subjectAltName=DNS:server.test -keyout ../key.pem -out ../ca.pem 2>/dev/null
	cat >../answer <<-'END'
		sed -n '/^.$/q'
		printf 'HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nhello'
	END
	serve_on_internet 443 socat OPENSSL-LISTEN:443,fork,verify=0,cert=../ca.pem,key=../key.pem \
		'EXEC:sh ../answer'
}

# serve_from_guest PORT: server.test:PORT becomes that port of the guest's loopback.
serve_from_guest() {
	serve_on_internet "1$1" vmrun forward t "1$1:$1"
	serve_on_internet "$1" socat -t 60 "TCP-LISTEN:$1,fork" "TCP:127.0.0.1:1$1"
}

furnish_guest() {
	vmrun exec t -- sh -c 'cat >/tmp/Get.java' <<-'END'
		import java.net.URI;
		import java.net.http.*;

		class Get {
			public static void main(String[] args) throws Exception {
				var request = HttpRequest.newBuilder(URI.create(args[0])).build();
				var text = HttpResponse.BodyHandlers.ofString();

				System.out.println(HttpClient.newHttpClient().send(request, text).body());
			}
		}
	END
	openssl pkcs12 -export -in ../ca.pem -inkey ../key.pem -passout pass:unused -iter 1 |
		vmrun exec t -- sh -c 'cat >/tmp/trusted'
	in_task t 'cd /tmp
		javac -J-XX:TieredStopAtLevel=1 Get.java
		ssh-keygen -q -t ed25519 -N "" -f ~/.ssh/id_ed25519
		cp ~/.ssh/id_ed25519.pub ~/.ssh/authorized_keys
		sudo mkdir -p /run/sshd
		sudo /usr/sbin/sshd
		echo "\"agent\" \"word\"" >users
		printf "%s\n" [pgbouncer] listen_addr=127.0.0.1 listen_port=5432 auth_file=users \
			admin_users=agent pidfile=bouncer.pid logfile=bouncer.log >bouncer.ini
		/usr/sbin/pgbouncer --quiet --daemon bouncer.ini'
}

# needs_its_rule RULE REFUSAL ANSWER SCRIPT
needs_its_rule() {
	run ! in_task t "$4"
	assert_contains "$output" "$2"
	assert_contains "$(vmrun show t)" "vmrun allow t $1"
	vmrun allow t "$1"
	run -0 in_task t "$4"
	assert_contains "$output" "$3"
	vmrun deny t "$1"
}

@test "node, java, psql and git over ssh each connect with their rule, and not without" {
	cat >../clients.yaml <<-'END'
		packages: [nodejs, default-jdk-headless, postgresql-client, pgbouncer, openssh-server]
	END
	vmrun image build ../clients.yaml
	make_internet .. server.test
	helper_pids+=("$internet_pid")
	serve_https
	NODE_EXTRA_CA_CERTS=$PWD/../ca.pem on_internet start_task t --image ../clients.yaml --disk 8G \
		--memory 1G --allow 192.0.2.7 --allow 192.0.2.7:22 --allow 192.0.2.7:5432
	furnish_guest
	serve_from_guest 22
	serve_from_guest 5432

	needs_its_rule server.test:5432 'Connection refused' PgBouncer \
		'env -i psql postgresql://agent:word@server.test/pgbouncer -c "show version"'
	needs_its_rule server.test:22 'Connection refused' "$(git rev-parse HEAD)" \
		'sudo su - agent -c "git -c core.sshCommand=\"ssh -o StrictHostKeyChecking=no\" \
			ls-remote server.test:repo work"'
	needs_its_rule server.test ACCESS_DENIED hello \
		'node -e "fetch(process.argv[1]).then(r => r.text()).then(console.log)" https://server.test/'
	needs_its_rule server.test access_denied hello 'env -i java -XX:TieredStopAtLevel=1 -cp /tmp \
		-Djavax.net.ssl.trustStore=/tmp/trusted -Djavax.net.ssl.trustStorePassword=unused \
		Get https://server.test/'
}
