# SPDX-License-Identifier: MIT

LIBMEA_OBJS := $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard userlib/src/*.c))

$(LIBMEA_OBJS): MEA_CFLAGS += -fPIC -fno-semantic-interposition
$(LIBMEA_OBJS): MEA_CPPFLAGS += -DMEA_VERSION='"$(VERSION)"'

$(BUILD)/libmea.a: $(LIBMEA_OBJS)
	$(call step,AR) rm -f $@ && $(AR) rcs $@ $^

$(BUILD)/libmea.so.0: $(LIBMEA_OBJS) userlib/libmea.map
	$(LINK) -shared -Wl,-soname,$(@F),--version-script,userlib/libmea.map,-z,defs

$(BUILD)/libmea.so: $(BUILD)/libmea.so.0
	$(call step,LN) ln -sf $(<F) $@

USER_TARGETS += $(BUILD)/libmea.a $(BUILD)/libmea.so.0 $(BUILD)/libmea.so
