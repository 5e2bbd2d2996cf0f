# The `assay` command: its demo, its benchmarks and the tests of its fleet recipes.
# A worker with a remote executor prepares the next test case on a second thread.
LIBRARIES += -pthread

.PHONY: demo
demo: $(OUT)/assay ## find a leak on a simulated core, and reproduce it
	$(Q)rm -rf build/demo && tools/demo.sh $< build/demo
