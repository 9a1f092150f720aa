# SPDX-License-Identifier: MIT
HOST_TESTS += tools/vm/unit_test.py
