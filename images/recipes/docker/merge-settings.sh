#!/bin/sh
# Writes the file that dockerd is started with: the host's mirrors, joined to the image's own settings.
set -eu

given=/run/vmrun/network/daemon.json
own=/etc/docker/daemon.json

# `+` joins lists, and the host gives only lists. If jq refuses the image's file, dockerd will say why.
merged=$(cat "$given" "$own" 2>/dev/null |
	jq --slurp 'reduce (.[] | to_entries[]) as $entry ({}; .[$entry.key] += $entry.value)' || cat "$own")
printf '%s\n' "$merged" >/run/docker-daemon.json
