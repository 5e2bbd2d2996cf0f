#!/bin/bash
# Usage: manual.sh BUILD DIR
# Writes the manual pages into DIR. They come from the programs' own help, so they cannot go stale.
set -euo pipefail
assay=$1/assay folder=$2
version=$("$assay" --version)

# page NAME SUMMARY COMMAND SEE_ALSO
page() {
	help2man --no-info --source="$version" --version-string="${version#* }" \
		--include=<(printf '[NAME]\n%s \\- %s\n[SEE ALSO]\n%s\n' "$1" "$2" "$4") "$3" |
		sed "s/^\.TH [^ ]*/.TH ${1^^}/" > "$folder/$1.1"
}

mkdir -p "$folder"
others=
while read -r command summary; do
	page "assay-$command" "$summary" "$assay $command" 'assay(1), assay.yaml(5)'
	others+="assay-$command(1), "
done < <("$assay" --help | grep '^  [a-z]')
page assay 'find speculative-execution leaks in AArch64 CPUs' "$assay" \
	".nh"$'\n'".ad l"$'\n'"${others}assay-agent(1), assay.yaml(5)"
page assay-agent 'measure for assay on another machine' "$assay-agent" 'assay(1)'

{
	printf '%s\n' ".TH ASSAY.YAML 5 \"\" \"$version\"" '.SH NAME' \
		'assay.yaml \- the keys of a config for assay' '.SH DESCRIPTION' \
		'A config is a flat YAML map, given with \fB\-c\fR. \fB\-\-set\fR KEY=VALUE wins over it.'
	"$assay" config --keys | sed -E '/^$/d; s/\\/\\e/g; s/^[a-z].*/.TP\n.B &/; s/^# (.*)/.SS \1/
		s/^ +(Values|Default):/.br\n\1:/; s/^ +/\\\&/'
	printf '%s\n' '.SH "SEE ALSO"' 'assay(1), assay-config(1)'
} > "$folder/assay.yaml.5"
