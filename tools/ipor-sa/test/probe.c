// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: probe SA DEVICE...
 *
 * Sends the SA request on each line of standard input, and prints the reply's
 * status and then its records, sorted, one to a line:
 *
 *	0 set mcmember mgid=ff12:401b:ffff::ffff:ffff portgid=@0 state=1
 *
 * The first word picks the device, and @N is the GID of device N. A field sets
 * its bit in the component mask, unless "~" precedes it. "wait=MS" shortens
 * the wait for a reply, and with 0 nothing is printed. "size=N" sends that many
 * bytes. The layouts here are deliberately independent of the daemon's.
 */
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "../util.h"
#include "client.h"

#define MAX_DEVICES	8
#define MAX_REQUEST	8192
#define HEADER_SIZE	56
#define GID_BITS	128
#define BLANKS		" \t\n"

/* A record's fields are listed in the order of their component mask bits. */
struct field {
	const char *name;
	int offset;		/* in bits */
	int width;
};

static const struct field header_fields[] = {
	{ "method", 24, 8 }, { "attribute", 128, 16 }, { "rmpp_flags", 213, 3 },
	{ "sa_key", 288, 64 }, {}
};

static const struct field mcmember_fields[] = {
	{ "mgid", 0, 128 }, { "portgid", 128, 128 }, { "qkey", 256, 32 }, { "mlid", 288, 16 },
	{ "mtu_sel", 304, 2 }, { "mtu", 306, 6 }, { "tclass", 312, 8 }, { "pkey", 320, 16 },
	{ "rate_sel", 336, 2 }, { "rate", 338, 6 }, { "life_sel", 344, 2 }, { "life", 346, 6 },
	{ "sl", 352, 4 }, { "flow", 356, 20 }, { "hop", 376, 8 }, { "scope", 384, 4 },
	{ "state", 388, 4 }, { "proxy", 392, 1 }, {}
};

static const struct field path_fields[] = {
	{ "service_high", 0, 32 }, { "service_low", 32, 32 }, { "dgid", 64, 128 },
	{ "sgid", 192, 128 }, { "dlid", 320, 16 }, { "slid", 336, 16 }, { "raw", 352, 1 },
	{ "reserved", 353, 3 }, { "flow", 356, 20 }, { "hop", 376, 8 }, { "tclass", 384, 8 },
	{ "reversible", 392, 1 }, { "paths", 393, 7 }, { "pkey", 400, 16 }, { "qos", 416, 12 },
	{ "sl", 428, 4 }, { "mtu_sel", 432, 2 }, { "mtu", 434, 6 }, { "rate_sel", 440, 2 },
	{ "rate", 442, 6 }, { "life_sel", 448, 2 }, { "life", 450, 6 }, {}
};

static const struct field class_fields[] = {
	{ "base_version", 0, 8 }, { "class_version", 8, 8 }, { "capabilities", 16, 16 },
	{ "capabilities2", 32, 27 }, {}
};

static const struct word {
	const char *name;
	int code;
	const struct field *fields;
} methods[] = {
	{ "get", 0x01 }, { "set", 0x02 }, { "table", 0x12 }, { "delete", 0x15 }, {}
}, attributes[] = {
	{ "class", 0x01, class_fields }, { "path", 0x35, path_fields },
	{ "mcmember", 0x38, mcmember_fields }, {}
};

struct request {
	union {
		struct umad_sa_packet mad;
		uint8_t bytes[MAX_REQUEST];
	};
	const struct field *fields;
	int size;
	int timeout_ms;
};

static struct client clients[MAX_DEVICES];
static int client_count;

static struct client *find_client(const char *number)
{
	if (atoi(number) < 0 || atoi(number) >= client_count)
		errx(EXIT_FAILURE, "no device %s", number);
	return &clients[atoi(number)];
}

static const struct word *next_word(const struct word *words)
{
	const char *name = strtok(NULL, BLANKS) ?: "";

	for (; words->name; words++)
		if (!strcmp(words->name, name))
			return words;
	errx(EXIT_FAILURE, "unknown word \"%s\"", name);
}

static const struct field *find_field(const struct field *fields, const char *name)
{
	for (; fields->name; fields++)
		if (!strcmp(fields->name, name))
			return fields;
	return NULL;
}

static void store(uint8_t *bytes, const struct field *field, const char *text)
{
	uint64_t value = strtoull(text, NULL, 0);

	if (field->width != GID_BITS) {
		for (int bit = field->offset + field->width - 1; bit >= field->offset; bit--) {
			bytes[bit / 8] &= ~(0x80 >> bit % 8);
			bytes[bit / 8] |= (value & 1) << (7 - bit % 8);
			value >>= 1;
		}
	} else if (*text == '@') {
		memcpy(&bytes[field->offset / 8], &find_client(text + 1)->gid, GID_BITS / 8);
	} else if (!inet_pton(AF_INET6, text, &bytes[field->offset / 8])) {
		errx(EXIT_FAILURE, "bad GID \"%s\"", text);
	}
}

static void assign(struct request *request, char *word)
{
	bool masked = *word != '~';
	const char *name = strsep(&word, "=") + !masked;
	const struct field *in_record = find_field(request->fields, name);
	const struct field *in_header = find_field(header_fields, name);

	if (!word) {
		errx(EXIT_FAILURE, "%s needs a value", name);
	} else if (in_record) {
		store(request->mad.data, in_record, word);
		if (masked)
			request->mad.comp_mask |= htobe64(BIT(in_record - request->fields));
	} else if (in_header) {
		store(request->bytes, in_header, word);
	} else if (!strcmp(name, "wait")) {
		request->timeout_ms = atoi(word);
	} else if (!strcmp(name, "size") && atoi(word) <= MAX_REQUEST) {
		request->size = atoi(word);
	} else {
		errx(EXIT_FAILURE, "bad field \"%s\"", name);
	}
}

static void print_record(const uint8_t *bytes, const struct field *field)
{
	for (; field->name; field++) {
		char text[INET6_ADDRSTRLEN];
		unsigned int value = 0;

		if (field->width == GID_BITS) {
			inet_ntop(AF_INET6, &bytes[field->offset / 8], text, sizeof(text));
			printf(" %s=%s", field->name, text);
			continue;
		}
		for (int bit = field->offset; bit < field->offset + field->width; bit++)
			value = value << 1 | (bytes[bit / 8] >> (7 - bit % 8) & 1);
		printf(field->width >= 16 ? " %s=%#x" : " %s=%u", field->name, value);
	}
	putchar('\n');
}

static int compare_records(const void *a, const void *b, void *size)
{
	return memcmp(a, b, *(int *)size);
}

static void print_reply(struct ib_user_mad *umad, int size, const struct field *fields)
{
	const struct umad_sa_packet *reply = (void *)umad->data;
	int stride = be16toh(reply->attr_offset) * 8, count = 1;
	uint8_t *records = umad->data + HEADER_SIZE;

	if (umad->status) {
		puts("timeout");
		return;
	}
	printf("status=0x%04x\n", be16toh(reply->mad_hdr.status));
	if (reply->mad_hdr.status)
		return;
	if (reply->mad_hdr.method == UMAD_SA_METHOD_GET_TABLE_RESP) {
		count = stride ? (size - HEADER_SIZE) / stride : 0;
		qsort_r(records, count, stride, compare_records, &stride);
	}
	for (int i = 0; i < count; i++)
		print_record(records + i * stride, fields);
}

static void run_line(char *line)
{
	struct client *client = find_client(strtok(line, BLANKS) ?: "-1");
	const struct word *method = next_word(methods), *attribute = next_word(attributes);
	struct request request = {
		.mad = sa_request(client, method->code, attribute->code),
		.fields = attribute->fields,
		.size = sizeof(request.mad),
		.timeout_ms = 60000,
	};
	struct ib_user_mad *reply;
	char *word;
	int size;

	while ((word = strtok(NULL, BLANKS)))
		assign(&request, word);
	client_send(client, request.bytes, request.size, request.timeout_ms);
	if (!request.timeout_ms)
		return;
	reply = client_receive(client, &size);
	print_reply(reply, size, request.fields);
	free(reply);
}

int main(int argc, char **argv)
{
	char *line = NULL;
	size_t capacity;

	client_count = argc - 2;
	if (client_count < 1 || client_count > MAX_DEVICES)
		errx(EXIT_FAILURE, "usage: probe SA DEVICE...");
	for (int i = 0; i < client_count; i++)
		client_open_sa(&clients[i], argv[i + 2], argv[1]);
	while (getline(&line, &capacity, stdin) > 0)
		run_line(line);
	free(line);
	return 0;
}
