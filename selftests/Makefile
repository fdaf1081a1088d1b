# SPDX-License-Identifier: GPL-2.0
# KSFT_DIR is tools/testing/selftests in the source of Linux 6.12 or later.

ifndef KSFT_DIR
KSFT_DIR := $(shell ../tools/lab --source)/tools/testing/selftests
endif
export KSFT_DIR

TEST_PROGS := $(sort $(wildcard *.sh))
TEST_FILES := lib
TEST_GEN_FILES := bulk $(patsubst %.c,%.o,$(wildcard *.bpf.c))

OUTPUT ?= $(CURDIR)
CFLAGS += -O2 -Wall -Wextra

# The runner looks for "settings" only in folders below its own.
export kselftest_override_timeout := 1200

include $(KSFT_DIR)/lib.mk

$(OUTPUT)/%.bpf.o: %.bpf.c
	clang --target=bpf -O2 -Wall -I/usr/include/$(shell $(CC) -print-multiarch) -c $< -o $@
