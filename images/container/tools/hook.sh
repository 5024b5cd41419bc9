#!/bin/sh
# hook.sh NAME: runs a dev container's lifecycle commands of that name. The caller is the guest's user.
# shellcheck disable=SC2154 # the settings set variables
set -eu

here=/opt/vmrun/container
# shellcheck source=/dev/null
. $here/hooks/settings

[ ! -s $here/hooks/folders ] || /bin/sh $here/hooks/folders
cd /home/agent/repo
[ ! -d "$folder" ] || [ "$folder" = / ] || cd "$folder"
if $as_root; then
	# sudo would replace these.
	sudo -E $here/debian.sh env HOME="$HOME" PATH="$PATH" ${LD_LIBRARY_PATH+"LD_LIBRARY_PATH=$LD_LIBRARY_PATH"} \
		${PYTHONPATH+"PYTHONPATH=$PYTHONPATH"} /bin/sh -e "$here/hooks/$1"
	sudo $here/debian.sh chown --recursive --no-dereference --from=0 1000:1000 "$HOME"
else
	/bin/sh -e "$here/hooks/$1"
fi
[ "$1" != "$last_create" ] || : >$here/hooks/created
