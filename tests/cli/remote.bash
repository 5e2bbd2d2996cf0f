# For the tests of `executor: remote`.

# Sets REMOTE to the flags that reach an agent through the given words.
through() {
	local words
	words=$(printf '%s\n' "$@" | jq -Rsc 'rtrimstr("\n") | split("\n")')
	# shellcheck disable=SC2034 # the tests read it
	REMOTE=(--set executor=remote --set "executor_command=$words")
}

# Prints a checksum of each program and input that a campaign's folder holds.
findings_of() {
	(cd "$1/findings" && cksum ./*/*.bin)
}

# Starts an sshd on a loopback port that is free, for this user's new key alone. Sets SSH to the
# words that reach it, and `server` to the process that the test's teardown must end.
start_sshd() {
	ssh-keygen -q -t ed25519 -N '' -f host_key
	ssh-keygen -q -t ed25519 -N '' -f user_key
	# Debian's sshd wants this folder when root runs it, and makes it only as a service.
	[ "$(id -u)" != 0 ] || mkdir -p /run/sshd
	for _ in 1 2 3 4 5; do
		port=$((20000 + RANDOM % 10000))
		/usr/sbin/sshd -D -f /dev/null -E "$PWD/sshd.log" -h "$PWD/host_key" \
			-o "ListenAddress=127.0.0.1:$port" -o "AuthorizedKeysFile=$PWD/user_key.pub" \
			-o "PidFile=$PWD/sshd.pid" -o StrictModes=no -o PasswordAuthentication=no \
			-o KbdInteractiveAuthentication=no 3>&- &
		server=$!
		until [ -s sshd.pid ] || ! kill -0 "$server" 2> /dev/null; do sleep 0.05; done
		[ ! -s sshd.pid ] || break
	done
	[ -s sshd.pid ]
	echo "[127.0.0.1]:$port $(< host_key.pub)" > known_hosts
	# shellcheck disable=SC2034 # the tests read it
	SSH=(ssh -F /dev/null -T -p "$port" -i user_key -o BatchMode=yes -o IdentitiesOnly=yes
		-o IdentityAgent=none -o UserKnownHostsFile=known_hosts 127.0.0.1)
}
