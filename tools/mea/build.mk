# SPDX-License-Identifier: MIT

objects_of = $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard $(1)))

# text/ does no I/O and never exits, so tests and fuzzers link it alone.
MEA_TEXT_OBJS := $(call objects_of,tools/mea/text/*.c)
mea_objects := $(call objects_of,tools/mea/*.c tools/mea/cmd/*.c)
mea_test_objects := $(call objects_of,tools/mea/tests/*.c)

$(mea_objects) $(mea_test_objects): MEA_CPPFLAGS += -Itools/mea
$(mea_objects): MEA_CFLAGS += -pthread
# The rows of a table leave out the columns that they do not need.
$(MEA_TEXT_OBJS) $(mea_objects) $(mea_test_objects): \
	MEA_CFLAGS += -Wno-missing-field-initializers

$(BUILD)/mea: private MEA_LDLIBS += -pthread
$(BUILD)/mea: $(mea_objects) $(MEA_TEXT_OBJS) $(BUILD)/libmea.a
	$(LINK)

$(BUILD)/mea.1: tools/mea/mea.1 VERSION
	$(call step,GEN) sed 's/@VERSION@/$(VERSION)/' $< >$@

USER_TARGETS += $(BUILD)/mea $(BUILD)/mea.1

$(BUILD)/mea-tests/text_test: $(BUILD)/obj/tools/mea/tests/text_test.o \
		$(MEA_TEXT_OBJS) $(BUILD)/libmea.a
	$(LINK)

$(BUILD)/obj/tools/mea/tests/old_abi.o: MEA_CFLAGS += -fPIC
$(BUILD)/mea-tests/old_abi.so: $(BUILD)/obj/tools/mea/tests/old_abi.o
	$(LINK) -shared

TEST_TARGETS += $(BUILD)/mea-tests/old_abi.so
HOST_TESTS += $(BUILD)/mea-tests/text_test tools/mea/tests/usage_test.py
