# SPDX-License-Identifier: GPL-2.0

CFLAGS ?= -O2 -g

connectx: connectx.c ../controls.h
	$(CC) -Wall -Wextra -Wno-missing-field-initializers $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $<
