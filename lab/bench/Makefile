# SPDX-License-Identifier: GPL-2.0

CFLAGS ?= -O2 -g

PROGRAMS := load spray tapwire

all: $(PROGRAMS)

load: tally.c tally.h

$(PROGRAMS): %: %.c util.h
	$(CC) -Wall -Wextra -pthread $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.c,$^)

clean:
	rm -f $(PROGRAMS)

.PHONY: all clean
