# SPDX-License-Identifier: GPL-2.0

prefix ?= /usr/local
sbindir ?= $(prefix)/sbin
mandir ?= $(prefix)/share/man

CFLAGS ?= -O2 -g
override CFLAGS += -std=gnu11 -Wall -Wextra -Wno-missing-field-initializers
override CPPFLAGS += -I../../include/uapi $(shell pkg-config --cflags json-c libmnl)
override LDLIBS += $(shell pkg-config --libs json-c libmnl)

ipor: main.c neighbours.c netlink.c query.c table.c ipor.h $(wildcard ../../include/uapi/*.h)
	$(LINK.c) $(filter %.c,$^) $(LDLIBS) -o $@

install: ipor
	install -D -m 755 -t "$(DESTDIR)$(sbindir)" ipor ipor-check
	install -D -m 644 -t "$(DESTDIR)$(mandir)/man8" ipor.8 ipor-check.8

uninstall:
	$(RM) "$(DESTDIR)$(sbindir)/ipor" "$(DESTDIR)$(mandir)/man8/ipor.8" \
		"$(DESTDIR)$(sbindir)/ipor-check" "$(DESTDIR)$(mandir)/man8/ipor-check.8"

clean:
	$(RM) ipor

.PHONY: install uninstall clean
