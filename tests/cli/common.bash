# Loaded by every command test. BUILD is the folder of the build under test; a test calls `assay`.
bats_require_minimum_version 1.5.0

ROOT=$(realpath "$BATS_TEST_DIRNAME/../..")
BUILD=$(realpath "${BUILD:-$ROOT/build}")
SHARED=$ROOT/../shared
export ROOT BUILD SHARED

# The words that start the binary under test, for use after timeout, env or exec.
ASSAY=("$BUILD/assay")
AGENT=("$BUILD/assay-agent")
if [[ $BUILD == */aarch64 && $(uname -m) != aarch64 ]]; then
	ASSAY=("$(command -v qemu-aarch64)" "${ASSAY[@]}")
	AGENT=("$(command -v qemu-aarch64)" "${AGENT[@]}")
fi

assay() { "${ASSAY[@]}" "$@"; }

# Each test starts in an empty folder of its own.
setup() { cd "$BATS_TEST_TMPDIR" || return; }

need_shared() { [ -d "$SHARED/$1" ] || skip "../shared/$1 is absent"; }

# Prints the path of a new profile: `profile NAME SPECULATION [KEY: VALUE]...`
profile() {
	local path=$BATS_TEST_TMPDIR/$1.yaml
	printf '%s\n' "name: $1" 'l1d: {size_kib: 64, ways: 4, line: 64, replacement: plru}' \
		"speculation: [$2]" 'prefetcher: none' 'noise: 0.05' "${@:3}" > "$path"
	echo "$path"
}
