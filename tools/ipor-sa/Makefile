# SPDX-License-Identifier: GPL-2.0

prefix ?= /usr/local
sbindir ?= $(prefix)/sbin
mandir ?= $(prefix)/share/man
docdir ?= $(prefix)/share/doc/ipor-sa
unitdir ?= $(prefix)/lib/systemd/system

CFLAGS ?= -O2 -g
override CFLAGS += -std=gnu11 -Wall -Wextra -Wno-missing-field-initializers
override CPPFLAGS += -D_GNU_SOURCE -I../../include/uapi $(shell pkg-config --cflags json-c libibumad)
override LDLIBS += $(shell pkg-config --libs json-c libibumad)

# The part that does no I/O, and so can be fuzzed without a device
protocol := config domain mcmember path registry sa scale show throttle
program := control daemon main transport
helpers := test/fuzz test/liar test/limits test/load test/probe test/vendor
headers := $(wildcard *.h test/*.h) ../../include/uapi/if_ipor.h

all: ipor-sa $(helpers)

ipor-sa: $(protocol:=.o) $(program:=.o)
	$(LINK.o) $^ $(LDLIBS) -o $@

test/load test/probe test/vendor: %: %.o test/client.o
	$(LINK.o) $^ $(LDLIBS) -o $@

test/liar test/limits: %: %.o test/client.o $(protocol:=.o)
	$(LINK.o) $^ $(LDLIBS) -o $@

test/fuzz: test/fuzz.c $(protocol:=.c) $(headers)
	$(LINK.c) -fsanitize=address,undefined -fno-sanitize-recover=all \
		$(filter %.c,$^) $(LDLIBS) -o $@

%.o: %.c $(headers)
	$(COMPILE.c) $< -o $@

install: ipor-sa
	install -D -m 755 -t "$(DESTDIR)$(sbindir)" ipor-sa
	install -D -m 644 -t "$(DESTDIR)$(mandir)/man8" ipor-sa.8
	install -D -m 644 -t "$(DESTDIR)$(docdir)" ipor-sa.conf
	install -d "$(DESTDIR)$(unitdir)"
	sed 's|@sbindir@|$(sbindir)|' ipor-sa.service.in >"$(DESTDIR)$(unitdir)/ipor-sa.service"

uninstall:
	$(RM) "$(DESTDIR)$(sbindir)/ipor-sa" "$(DESTDIR)$(mandir)/man8/ipor-sa.8" \
		"$(DESTDIR)$(docdir)/ipor-sa.conf" "$(DESTDIR)$(unitdir)/ipor-sa.service"
	! test -d "$(DESTDIR)$(docdir)" || rmdir --ignore-fail-on-non-empty "$(DESTDIR)$(docdir)"

clean:
	$(RM) ipor-sa $(helpers) *.o test/*.o

.PHONY: all install uninstall clean
