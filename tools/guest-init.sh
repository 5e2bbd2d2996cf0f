#!/bin/busybox sh
# shellcheck shell=sh
# The first process of a guest: see guest-boot.sh.
/bin/busybox --install -s /bin
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs dev /dev
chmod 1777 /tmp
stty -onlcr
# The line stays open, or it would lose its settings and unread bytes between two users.
if stty -F /dev/ttyS0 raw -echo clocal 2> /dev/null; then
	exec 9<> /dev/ttyS0
fi
cd /test && PATH=/test:/bin sh ./run.sh
echo "guest: exit $?"
poweroff -f
