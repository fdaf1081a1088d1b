// SPDX-License-Identifier: GPL-2.0
/* Shows and changes an emulated ConnectX's settings and counters, from the guest. */
#include <endian.h>
#include <err.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../controls.h"

#define FIRST_SLOT	5

static const char usage[] =
	"usage: connectx ADAPTER [NAME | NAME=VALUE | reset]...\n"
	"Adapter 0 is mlx5_0. Without a NAME, all are shown.";

static unsigned int parse_number(const char *what, const char *text, unsigned int min,
				 unsigned int max)
{
	unsigned long value;
	char *end;

	value = strtoul(text, &end, 10);
	if (*text < '0' || *text > '9' || *end || value < min || value > max)
		errx(2, "%s takes a number from %u to %u, not '%s'", what, min, max, text);
	return value;
}

static enum control find_control(const char *name)
{
	for (int i = 0; i < CONTROLS; i++)
		if (!strcmp(name, control_info[i].name))
			return i;
	errx(2, "no setting or counter '%s'", name);
}

static off_t offset_of(enum control control)
{
	return CONTROLS_OFFSET + control * sizeof(uint32_t);
}

static unsigned int get(int config, enum control control)
{
	uint32_t value;

	if (pread(config, &value, sizeof(value), offset_of(control)) != sizeof(value))
		err(1, "cannot read %s", control_info[control].name);
	return le32toh(value);
}

static void set(int config, enum control control, unsigned int number)
{
	uint32_t value = htole32(number);

	if (pwrite(config, &value, sizeof(value), offset_of(control)) != sizeof(value))
		err(1, "cannot change %s", control_info[control].name);
}

static void obey(int config, char *word)
{
	const struct control_info *info;
	enum control control;

	if (!strcmp(word, "reset")) {
		for (control = 0; control < CONTROLS; control++)
			set(config, control, control_info[control].initial);
		return;
	}
	control = find_control(strsep(&word, "="));
	info = &control_info[control];
	if (word)
		set(config, control, parse_number(info->name, word, info->min, info->max));
	else
		printf("%u\n", get(config, control));
}

int main(int argc, char **argv)
{
	const char *adapters = getenv("LAB_CONNECTX");
	char path[64];
	int config;

	if (argc < 2 || argv[1][0] == '-')
		errx(2, "%s", usage);
	/* On a real adapter these registers would be something else. */
	if (!adapters)
		errx(1, "this runs only in a guest of \"tools/lab --connectx N\"");
	snprintf(path, sizeof(path), "/sys/bus/pci/devices/0000:00:%02x.0/config",
		 FIRST_SLOT + parse_number("ADAPTER", argv[1], 0, atoi(adapters) - 1));
	config = open(path, O_RDWR);
	if (config < 0)
		err(1, "%s", path);

	for (int i = 0; argc == 2 && i < CONTROLS; i++)
		printf("%s=%u\n", control_info[i].name, get(config, i));
	for (int i = 2; i < argc; i++)
		obey(config, argv[i]);
	return 0;
}
