load ../cli/common

@test "of a million mutated programs, none that the verifier accepts leaves the sandbox or runs on" {
	run -0 "$BUILD/tests/slow/mutants" 1 1000000
	read -r accepted _ unsafe _ <<< "$output"
	((accepted > 100000 && unsafe > 1000))
}
