#!/bin/bash
# Usage: unpack-arm64.sh DIR PACKAGE...
# Downloads arm64 packages and unpacks them into DIR. It installs nothing.
set -euo pipefail
# shellcheck source=tools/arm64-apt.bash
source "$(dirname "$0")/arm64-apt.bash"

root=$(realpath -m "$1")
shift
echo "Unpacking arm64 packages into $root: $*" >&2
downloads=$(mktemp -d)
trap 'rm -rf "$downloads"' EXIT
arm64_apt_update
mkdir -p "$root"
cd "$downloads"
arm64_apt_get download "$@"
for package in ./*.deb; do
	dpkg -x "$package" "$root"
done
