# TLS servers on loopback, and secrets that lead to them. A suite defines `answer`, which serves one
# request on its standard input and output.

# serve NAME: a TLS server with a certificate of its own, in the folder ../NAME. Sets port.
serve() {
	serve_at 127.0.0.1 "$1"
}

# serve_at ADDRESS NAME [WRAPPER...]: the wrapper runs the server, as in another network namespace.
serve_at() {
	local dir=$BATS_TEST_TMPDIR/$2

	mkdir "$dir"
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj "/CN=$2" \
		-addext "subjectAltName=IP:$1,DNS:$2.test" -keyout "$dir/key" -out "$dir/cert" 2>/dev/null
	printf '%s\nanswer\n' "$(declare -f answer)" >"$dir/answer"
	"${@:3}" env -C "$dir" socat -d -d "OPENSSL-LISTEN:0,bind=$1,fork,verify=0,cert=cert,key=key" \
		'EXEC:bash answer' 2>"$dir/log" 3>&- &
	helper_pids+=($!)
	eventually 30 grep -q 'listening on' "$dir/log"
	port=$(sed -n '/listening on/{s/.*://p;q}' "$dir/log")
}

# define_secret NAME UPSTREAM: its key comes from NAME_KEY.
define_secret() {
	local config=$HOME/.config/vmrun/config.yaml

	mkdir -p "${config%/*}"
	[[ -e $config ]] || echo 'secrets:' >"$config"
	cat >>"$config" <<-EOF
		  $1:
		    from-env: ${1^^}_KEY
		    upstream: $2
		    header: x-api-key
		    key-env: ${1^^}_KEY
		    url-env: ${1^^}_URL
	EOF
}
