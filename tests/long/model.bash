# The mock of the model vendors' APIs, in model/, and the secrets that lead agents' presets to it.
# `load model` comes after `load ../e2e/helpers`. model/script.js says what a prompt can ask for.

# Starts the mock, and gives each vendor's variable a key of its own.
serve_model() {
	local url

	model_dir=$BATS_TEST_TMPDIR/model
	mkdir -p "$model_dir" "$HOME/.config/vmrun"
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=model \
		-addext subjectAltName=IP:127.0.0.1 -keyout "$model_dir/key" -out "$model_dir/cert" \
		2>/dev/null
	node "$(dirname "${BASH_SOURCE[0]}")/model/server.js" "$model_dir" 3>&- &
	helper_pids+=($!)
	eventually 30 test -s "$model_dir/port"
	url=https://127.0.0.1:$(<"$model_dir/port")

	# Images are built with this machine's own certificates and proxy, so both stay.
	cat "$model_dir/cert" ${SSL_CERT_FILE:+"$SSL_CERT_FILE"} >"$model_dir/bundle"
	export SSL_CERT_FILE=$model_dir/bundle no_proxy=127.0.0.1,${no_proxy-${NO_PROXY-}}
	model_key=sk-$(openssl rand -hex 16)
	export ANTHROPIC_API_KEY=$model_key-anthropic OPENAI_API_KEY=$model_key-openai \
		GEMINI_API_KEY=$model_key-gemini
	{
		echo 'secrets:'
		redirected_secret claude "$url"
		redirected_secret codex "$url"
		redirected_secret gemini "$url"
	} >>"$HOME/.config/vmrun/config.yaml"
}

# redirected_secret AGENT URL: the shipped definition, with only the upstream's host changed.
redirected_secret() {
	sed -e '1,/^secrets:/d' -e "s|https://[^/]*|$2|" "$source_dir/vmrun/task/agent/presets/$1.yaml"
}

# model_saw [JQ-OPTION...] FILTER: over the array of requests, each with method, url, key and texts.
model_saw() {
	jq --slurp --raw-output "$@" "$model_dir/requests"
}
