#!/bin/sh
# Usage: with-module.sh NAME COMMAND...
# Runs the command with NAME.ko loaded in place of assay.ko.
rmmod assay && insmod "$1.ko" || exit 125
trap 'rmmod "$1" && insmod assay.ko' EXIT
(shift && "$@")
