# The kernel module, and the Linux guests that test it and the user executor.
TEST_PACKAGES += qemu-system-arm cpio xz-utils

GUEST := build/guest
GUEST_KERNELS := 6.1 6.12 6.12-16k

# $(GUEST)/NAME holds a kernel, or a file `absent` that says why not.
$(GUEST)/%/fetched: | build/setup/test
	$(Q)tools/guest-fetch.sh $* $(@D)
	$(Q)touch $@

.PHONY: guest-kernels
guest-kernels: $(GUEST_KERNELS:%=$(GUEST)/%/fetched)
