# The files that are built into the binary. The folders are prerequisites so that a removal counts.
SHIPPED_FILES := $(sort $(wildcard config/campaigns/*.yaml config/cpus/*.yaml templates/programs/*.asm))
GENERATED_HEADERS += $(OUT)/shipped_files.h

$(OUT)/shipped_files.h: tools/embed.sh $(SHIPPED_FILES) $(sort $(dir $(SHIPPED_FILES)))
	$(call say,EMBED,$@)
	$(Q)mkdir -p $(@D) && tools/embed.sh $(SHIPPED_FILES) > $@

$(OUT)/support/shipped.o: $(OUT)/shipped_files.h

# Relocating Capstone's tables costs every start 2.5 ms and 3 MB. At a fixed address they stay on
# disk until a listing reads them.
LIBRARIES := $(patsubst -lcapstone,-no-pie -l:libcapstone.a,$(LIBRARIES))
