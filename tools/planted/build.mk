# SPDX-License-Identifier: MIT
#
#   make test-planted  plant bugs in the module and see the tests catch each

HOST_TESTS += tools/planted/unit_test.py

.PHONY: test-planted
test-planted:
	@tools/deps build vm test bench
	@tools/planted/run
