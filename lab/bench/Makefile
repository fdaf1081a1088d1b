# SPDX-License-Identifier: GPL-2.0

CFLAGS ?= -O2 -g

PROGRAMS := roundtrip spray

all: $(PROGRAMS)

$(PROGRAMS): %: %.c util.h
	$(CC) -Wall -Wextra $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $<

clean:
	rm -f $(PROGRAMS)

.PHONY: all clean
