#!/bin/bash
# Usage: chromium.sh ARGUMENT...
# Runs headless Chromium with a new profile and no background traffic.
set -euo pipefail

profile=$(mktemp -d)
trap 'rm -rf "$profile"' EXIT
flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
	--disable-component-update --disable-sync --hide-scrollbars --user-data-dir="$profile")
# Chromium's sandbox refuses root.
((EUID != 0)) || flags+=(--no-sandbox)
timeout 300 chromium "${flags[@]}" "$@"
