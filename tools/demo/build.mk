# SPDX-License-Identifier: MIT
#
#   make demo [FILE=TEXT]  send a file's lines through channels, in a guest

$(BUILD)/mea-demo: $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard tools/demo/*.c)) \
		$(BUILD)/libmea.a
	$(LINK)

TEST_TARGETS += $(BUILD)/mea-demo

# Neither make nor the shell gets to expand the file's name.
unexport FILE
demo: export DEMO_FILE := $(value FILE)

.PHONY: demo
demo:
	@tools/deps build vm
	@MAKEFLAGS= $(MAKE) -s -j$$(nproc) $(BUILD)/mea-demo
	@tools/demo/run "$$DEMO_FILE"
