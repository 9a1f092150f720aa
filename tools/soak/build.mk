# SPDX-License-Identifier: MIT
#
#   make soak [MINUTES=N] [SOAK=ARGUMENTS]  the random tests, at length; the
#                                           arguments are those of tools/soak/run

.PHONY: soak
soak:
	@tools/deps build vm test bench
	@tools/soak/run $(if $(MINUTES),--minutes '$(MINUTES)') $(SOAK)
