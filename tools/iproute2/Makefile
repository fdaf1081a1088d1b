# SPDX-License-Identifier: GPL-2.0

CFLAGS ?= -O2 -g
# Where Debian's ip looks for plugins. Most others use /usr/lib{,64}/ip.
IP_LIB_DIR ?= /usr/lib/$(shell $(CC) -print-multiarch)/ip

link_ipor.so: link_ipor.c iproute2.h ../../include/uapi/if_ipor.h
	$(CC) -Wall -Wextra -Wno-unused-parameter -I../../include/uapi $(CPPFLAGS) $(CFLAGS) \
		-fPIC -shared $(LDFLAGS) -o $@ $<

install: link_ipor.so
	install -Dm 644 -t "$(DESTDIR)$(IP_LIB_DIR)" $<

uninstall:
	$(RM) "$(DESTDIR)$(IP_LIB_DIR)/link_ipor.so"

clean:
	rm -f link_ipor.so

.PHONY: install uninstall clean
