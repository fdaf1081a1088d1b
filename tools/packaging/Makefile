# SPDX-License-Identifier: GPL-2.0
# What is installed as it stands: ipor(4) and shell completion.

prefix ?= /usr/local
mandir ?= $(prefix)/share/man
completiondir ?= $(prefix)/share/bash-completion/completions

all clean:

install:
	install -D -m 644 -t "$(DESTDIR)$(mandir)/man4" ipor.4
	install -D -m 644 ipor.bash "$(DESTDIR)$(completiondir)/ipor"
	install -D -m 644 ipor-sa.bash "$(DESTDIR)$(completiondir)/ipor-sa"

uninstall:
	$(RM) "$(DESTDIR)$(mandir)/man4/ipor.4" \
		"$(DESTDIR)$(completiondir)/ipor" "$(DESTDIR)$(completiondir)/ipor-sa"

.PHONY: all install uninstall clean
