#!/bin/bash
# Usage: guest-fetch.sh SERIES[-16k] DIR
# Unpacks Debian's newest arm64 kernel of a series, such as 6.12, into DIR. It installs nothing.
#   DIR/Image    the kernel          DIR/build   the tree for `make -C`
#   DIR/busybox  the guest's shell   DIR/absent  instead of these: why there is no such kernel
set -euo pipefail
# shellcheck source=tools/arm64-apt.bash
source "$(dirname "$0")/arm64-apt.bash"

series=${1%-16k}
flavour=arm64${1#"$series"}
kernel=$(realpath -m "$2")
rm -rf "$kernel"
mkdir -p "$kernel"/{debs,root}

absent() {
	echo "$1" | tee "$kernel/absent" >&2
	exit 0
}

command -v apt-get > /dev/null || absent "this host has no apt to fetch Debian's Linux $1"
arm64_apt_update
headers=$(arm64_apt_cache pkgnames "linux-headers-$series." |
	sed -nE "/^linux-headers-[0-9.]+([-+][a-z0-9.+]*[0-9])?-$flavour\$/p" | sort -V | tail -n 1)
[ -n "$headers" ] || absent "this host's package sources have no Linux $series for $flavour"
release=${headers#linux-headers-}
depends=$(arm64_apt_cache show --no-all-versions "$headers" | grep '^Depends:')
common=$(grep -oE 'linux-headers-[^ ,]+-common' <<< "$depends")
kbuild=$(grep -oE 'linux-kbuild-[^ ,]+' <<< "$depends")

echo "Unpacking Linux $release into $kernel" >&2
cd "$kernel/debs"
arm64_apt_get download "$headers" "$common" "$kbuild:$(dpkg --print-architecture)" \
	"linux-image-$release" busybox-static
for package in linux-headers-* linux-kbuild-* busybox-*; do
	dpkg -x "$package" ../root
done
# The image comes before the drivers in the archive, so stop there. dpkg-deb then gets SIGPIPE.
tar -xO --occurrence=1 "./boot/vmlinuz-$release" \
	< <(dpkg-deb --fsys-tarfile linux-image-* 2> /dev/null) > ../Image

cd "$kernel"
rm -r debs
find root -type f -name busybox -path '*/bin/*' -exec cp {} busybox ';'
ln -s "root/usr/src/$headers" build
sed -i "s| /usr/src/| $kernel/root/usr/src/|" build/Makefile
# Without vmlinux kbuild makes no BTF, and so needs no pahole.
rm -f build/vmlinux
