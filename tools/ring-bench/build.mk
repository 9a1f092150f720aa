# SPDX-License-Identifier: MIT
#
#   make ring-bench  the ring's userspace path beside ck_ring and the LMAX
#                    Disruptor, on this machine and without the module;
#                    RING_BENCH has arguments for tools/ring-bench/run

$(BUILD)/obj/tools/ring-bench/native.o: MEA_CPPFLAGS += -Iuserlib/src
$(BUILD)/ring-bench/native: private MEA_LDLIBS += -pthread
$(BUILD)/ring-bench/native: $(BUILD)/obj/tools/ring-bench/native.o $(BUILD)/libmea.a
	$(LINK)

$(BUILD)/ring-bench/Lmax.class: tools/ring-bench/Lmax.java
	$(call step,JAVAC) javac -cp /usr/share/java/disruptor.jar -d $(@D) $<

.PHONY: ring-bench
ring-bench:
	@tools/deps build ring-bench
	@$(MAKE) -s $(BUILD)/ring-bench/native $(BUILD)/ring-bench/Lmax.class
	@tools/ring-bench/run $(BUILD)/ring-bench $(RING_BENCH)
