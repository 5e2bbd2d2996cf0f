# Benchmarks of the generator and the model.
TEST_PACKAGES += time

.PHONY: bench-stages bench-findings
BENCH_TARGETS += bench-stages bench-findings
bench-stages: $(OUT)/assay | build/setup/test ## CPU time per stage, and how it scales
	$(Q)bench/stages.sh $<

bench-findings: $(OUT)/assay | build/setup/test ## test cases to a finding, per mechanism
	$(Q)bench/findings.sh $<
