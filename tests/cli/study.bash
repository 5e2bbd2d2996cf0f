# For the tests of minimize, explain and survey.
load ../cli/common

# Saves the first finding of a campaign as NAME: `find_leak NAME PROFILE [FUZZ OPTION...]`
find_leak() {
	local status=0
	assay fuzz -w "$1.campaign" --seed 1 -i 20 --set executor=sim --set executor_mode=F+R \
		--set executor_cpu_profile="$2" "${@:3}" > /dev/null 2>&1 || status=$?
	[ $status = 1 ]
	mv "$1.campaign"/findings/* "$1"
}

litmus() { echo "$ROOT/tests/litmus/$1.asm"; }

fingerprint() { find "$@" -type f -exec sha256sum {} + | sort; }

# Fails unless the JSON in $output satisfies the jq expression.
holds() { jq -e "$1" <<< "${output:?}" > /dev/null; }
