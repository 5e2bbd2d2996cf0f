#!/bin/sh
# A test guest's run.sh. It runs each line that the serial line brings, and answers with the output
# and the status. linux.bash is the other end.
mount -t tracefs tracefs /sys/kernel/tracing
insmod assay.ko && insmod witness.ko || exit
exec < /dev/ttyS0 > /dev/ttyS0
echo '@status 0'
while read -r command; do
	sh -c "$command" < /dev/null 2>&1
	echo "@status $?"
done
