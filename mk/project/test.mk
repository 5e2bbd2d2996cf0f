# Unit tests (Check) are tests/unit/test_*.c, one program each. Command tests (bats) are in tests/cli.
UNIT_TESTS := $(patsubst %.c,$(OUT)/%,$(wildcard tests/unit/test_*.c))
TEST_HELPERS := $(filter-out tests/unit/test_%,$(wildcard tests/unit/*.c))

$(OUT)/tests/%.o: tests/%.c | build/setup/test $(GENERATED_HEADERS)
	$(call say,CC,$<)
	$(Q)mkdir -p $(@D) && $(COMPILE) -O1 -Wall -Wextra $(WERROR) -c -o $@ $<

$(OUT)/tests/libhelpers.a: $(TEST_HELPERS:%.c=$(OUT)/%.o)
	$(Q)rm -f $@ && $(AR) qcs $@ $^

$(OUT)/tests/unit/test_%: $(OUT)/tests/unit/test_%.o $(OUT)/tests/libhelpers.a $(OUT)/libassay.a
	$(call say,LINK,$@)
	$(Q)$(LINK) -o $@ $^ $(LIBRARIES) $$(pkg-config --libs check)

.PHONY: test-programs
test-programs: all $(UNIT_TESTS) $(TEST_PROGRAMS)
