# SPDX-License-Identifier: GPL-2.0
#
# Each NAME_test.c is a program. It takes what it uses from two archives: the
# helpers in support/, and libmea. A large one has more of its own in NAME/.

selftest_sources := $(wildcard selftests/*_test.c)
selftest_support := $(patsubst %.c,$(BUILD)/obj/%.o, \
	$(wildcard selftests/support/*.c))
selftest_parts = $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard selftests/$(1)/*.c))
selftest_objects := $(selftest_sources:%.c=$(BUILD)/obj/%.o) $(selftest_support) \
	$(call selftest_parts,model) $(call selftest_parts,stress) \
	$(call selftest_parts,fuzz) $(call selftest_parts,failure)
selftest_programs := $(selftest_sources:%.c=$(BUILD)/%)

$(selftest_objects): | $(KSELFTEST_INC)
$(selftest_objects): MEA_CPPFLAGS += -isystem $(KSELFTEST_INC)
# The harness compares values of any two types.
$(selftest_objects): MEA_CFLAGS += -pthread -Wno-sign-compare

$(BUILD)/selftests/support.a: $(selftest_support)
	$(call step,AR) rm -f $@ && $(AR) rcs $@ $^

$(selftest_programs): private MEA_LDLIBS += -pthread
$(selftest_programs): $(BUILD)/%: $(BUILD)/obj/%.o $(BUILD)/selftests/support.a \
		$(if $(wildcard userlib/build.mk),$(BUILD)/libmea.a)
	$(LINK)

$(addprefix $(BUILD)/selftests/,allocation_debug_test bad_address_test slow_address_test): \
	$(call selftest_parts,failure)
$(BUILD)/selftests/model_test: $(call selftest_parts,model)
$(BUILD)/selftests/stress_test: $(call selftest_parts,stress)
$(BUILD)/selftests/fuzz_debug_test: $(call selftest_parts,fuzz)

TEST_TARGETS += $(selftest_programs)
HOST_TESTS += selftests/promela/check
