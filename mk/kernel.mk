# The kernel module and its client, the user executor, and the Linux guests that test them.
TEST_PACKAGES += qemu-system-arm cpio xz-utils libelf1 libssl3
LINT_PACKAGES += sparse
LINT_TARGETS += lint-module

LIBRARY_SOURCES += executor/kernel/client.c
ifneq ($(filter aarch64%,$(VARIANT) $(shell $(CC) -dumpmachine 2>/dev/null || uname -m)),)
LIBRARY_SOURCES += $(wildcard executor/user/arm64/*.c)
endif
-include $(wildcard $(OUT)/executor/user/arm64/*.d)

GUEST := build/guest
GUEST_KERNELS := 6.1 6.12 6.12-16k
MODULE_SOURCES := executor/kernel/Kbuild $(wildcard executor/kernel/*.[ch] executor/core/*.* \
	executor/core/arm64/* templates/measure/* isa/*.[ch] isa/forms/*)

# $(call kbuild,KERNEL,KBUILD FILE,ARGUMENTS) builds in the target's folder, and none in the sources.
define kbuild
	$(call say,KBUILD,$@)
	$(Q)mkdir -p $(@D) && printf 'ASSAY_TOP := %s\ninclude %s\n' $(CURDIR) $(abspath $2) > $(@D)/Kbuild
	+$(Q)[ -e $(dir $1)absent ] || $(MAKE) -s -C $1 M=$(abspath $(@D)) ARCH=arm64 \
		$(if $(CROSS_HOST),CROSS_COMPILE=$(CROSS_COMPILE)) $3 modules
endef

CROSS_HOST := $(filter-out aarch64,$(shell uname -m))
KERNEL ?= $(if $(CROSS_HOST),$(GUEST)/6.1/build,/lib/modules/$(shell uname -r)/build)

.PHONY: module build/module/assay.ko
module: build/module/assay.ko ## build build/module/assay.ko for the running kernel, or for KERNEL=DIR
	@echo "Built $< against $(KERNEL)"

build/module/assay.ko: | $(if $(filter $(GUEST)/%,$(KERNEL)),$(dir $(KERNEL))fetched)
	@[ -e $(KERNEL)/Makefile ] || { echo "$(KERNEL) holds no kernel headers: install" \
		"linux-headers-\$$(uname -r) on the Arm machine, or set KERNEL=DIR" >&2; exit 1; }
	$(call kbuild,$(KERNEL),executor/kernel/Kbuild)

# $(GUEST)/NAME holds a kernel, or a file `absent` that says why not.
$(GUEST)/%/fetched: | build/setup/test
	$(Q)tools/guest-fetch.sh $* $(@D)
	$(Q)touch $@

$(GUEST)/%/module/assay.ko: $(MODULE_SOURCES) $(GUEST)/%/fetched
	$(call kbuild,$(GUEST)/$*/build,executor/kernel/Kbuild,KCFLAGS=$(WERROR))
	$(Q)touch $@
