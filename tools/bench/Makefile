# SPDX-License-Identifier: GPL-2.0

CFLAGS ?= -O2 -g

roundtrip: roundtrip.c
	$(CC) -Wall -Wextra $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $<

clean:
	rm -f roundtrip

.PHONY: clean
