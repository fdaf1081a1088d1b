# SPDX-License-Identifier: GPL-2.0
# Builds what the lab loads into QEMU. tools/lab sets O, and the folders of the
# headers: QEMU_INCLUDE and MLX5_INCLUDE.

CFLAGS ?= -O2 -g
# QEMU marks what came after GLib 2.66 as deprecated.
FLAGS = -fPIC -fvisibility=hidden -fno-strict-aliasing -fwrapv -D_GNU_SOURCE -MMD \
	-Wall -Wmissing-prototypes -Wimplicit-fallthrough -Wno-deprecated-declarations -Werror \
	-isystem $(QEMU_INCLUDE) -isystem $(MLX5_INCLUDE) $(shell pkgconf --cflags glib-2.0)
OBJECTS = $(patsubst %.c,$(O)/%.o,$(wildcard *.c))

$(O)/connectx.so: $(OBJECTS)
	$(CC) -shared $(LDFLAGS) -o $@ $^

$(O)/%.o: %.c $(QEMU_INCLUDE)/config-host.h
	$(CC) $(FLAGS) $(CFLAGS) -c -o $@ $<

clean:
	rm -f guest/connectx

-include $(OBJECTS:.o=.d)

.PHONY: clean
