// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include "config.h"
#include "scale.h"
#include "util.h"

#define SEPARATORS	" \t\f\v="
#define UTF8_BOM	"\xef\xbb\xbf"

struct setting {
	const char *name;
	size_t offset;
	uint64_t min, max;
	const struct scale *scale;
	bool is_key;		/* written in hexadecimal */
};

static const struct setting global_settings[] = {
	{ "lease", offsetof(struct config, lease), 3, 3600 },
	{ "sa-key", offsetof(struct config, sa_key), 1, UINT64_MAX, .is_key = true },
	{ "max-groups", offsetof(struct config, max_groups), 1, MAX_GROUPS },
	{ "max-members", offsetof(struct config, max_members), 1, 1 << 20 },
	{ "max-groups-per-port", offsetof(struct config, max_groups_per_port), 1, MAX_GROUPS },
	{ "max-requests-per-second", offsetof(struct config, max_requests_per_second), 1, 1000000 },
	{}
};

static const struct setting domain_settings[] = {
	{ "domain", offsetof(struct domain, pkey), 1, UINT16_MAX, .is_key = true },
	{ "mtu", offsetof(struct domain, mtu), .scale = &mtu_scale },
	{ "rate", offsetof(struct domain, rate), .scale = &rate_scale },
	{ "qkey", offsetof(struct domain, qkey), 0, UINT32_MAX, .is_key = true },
	{ "sl", offsetof(struct domain, sl), 0, 15 },
	{ "tclass", offsetof(struct domain, tclass), 0, UINT8_MAX },
	{}
};

static const struct config default_config = {
	.lease = 60,
	.sa_key = 1,
	.max_groups = MAX_GROUPS,
	.max_members = 1 << 18,
	.max_groups_per_port = 4096,
	.max_requests_per_second = 2000,
};

static const struct domain default_domain = {
	.pkey = 0xffff,
	.qkey = 0x0b1b,
};

struct parser {
	struct config *config;
	const char *name;
	FILE *errors;
	unsigned int line;
	unsigned int globals_seen;
	char *rest;		/* of the line */
};

static bool refuse(const struct parser *parser, const char *format, ...)
{
	va_list args;

	fprintf(parser->errors, "%s:%u: ", parser->name, parser->line);
	va_start(args, format);
	vfprintf(parser->errors, format, args);
	va_end(args);
	fputc('\n', parser->errors);
	return false;
}

static bool parse_step(const struct parser *parser, const struct setting *setting,
		       const char *word, uint64_t *value)
{
	const struct scale *scale = setting->scale;
	int code = scale_code(scale, word);
	char names[128] = "", *end = names;

	if (code >= 0) {
		*value = code;
		return true;
	}
	for (int i = 0; i < scale->count; i++)
		end += snprintf(end, names + sizeof(names) - end, " %s", scale->steps[i].name);
	return refuse(parser, "%s \"%.40s\" is not one of%s", setting->name, word, names);
}

static bool parse_number(const struct parser *parser, const struct setting *setting,
			 const char *word, uint64_t *value)
{
	unsigned long long min = setting->min, max = setting->max;
	bool hex = !strncmp(word, "0x", 2);
	char *end;

	errno = 0;
	*value = strtoull(word, &end, hex ? 16 : 10);
	/* A key without 0x, such as 8001, could be meant in either base. */
	if (isdigit(*word) && !*end && !errno && *value >= min && *value <= max &&
	    (hex || !setting->is_key))
		return true;
	if (setting->is_key)
		return refuse(parser, "%s \"%.40s\" is not a key from %#llx to %#llx, with its 0x",
			      setting->name, word, min, max);
	return refuse(parser, "%s \"%.40s\" is not a number from %llu to %llu",
		      setting->name, word, min, max);
}

static const struct setting *find_setting(const struct setting *settings, const char *name)
{
	for (; settings->name; settings++)
		if (!strcmp(settings->name, name))
			return settings;
	return NULL;
}

static bool refuse_name(const struct parser *parser, const char *name)
{
	if (find_setting(global_settings, name) || !strcmp(name, "domain"))
		return refuse(parser, "%s needs a line of its own", name);
	if (find_setting(domain_settings, name))
		return refuse(parser, "%s belongs on a domain's line", name);
	return refuse(parser, "unknown setting \"%.40s\"", name);
}

/* Stores the rest of the line, pairs of a name and a value, in @object. */
static bool parse_pairs(struct parser *parser, const char *name, const struct setting *settings,
			void *object, unsigned int *seen)
{
	for (; name; name = strtok_r(NULL, SEPARATORS, &parser->rest)) {
		const struct setting *setting = find_setting(settings, name);
		const char *word = strtok_r(NULL, SEPARATORS, &parser->rest);
		uint64_t *value;

		if (!setting)
			return refuse_name(parser, name);
		if (*seen & BIT(setting - settings))
			return refuse(parser, "%s is given twice", name);
		*seen |= BIT(setting - settings);
		if (!word)
			return refuse(parser, "%s needs a value", name);
		value = object + setting->offset;
		if (!(setting->scale ? parse_step : parse_number)(parser, setting, word, value))
			return false;
	}
	return true;
}

static bool parse_domain(struct parser *parser)
{
	struct config *config = parser->config;
	struct domain domain = default_domain;
	unsigned int seen = 0;

	if (!parse_pairs(parser, "domain", domain_settings, &domain, &seen))
		return false;
	if (domain.pkey == PKEY_FULL_MEMBER)
		return refuse(parser, "0x8000 is the invalid P_Key");
	domain.pkey |= PKEY_FULL_MEMBER;
	if (config_domain(config, domain.pkey))
		return refuse(parser, "domain 0x%x is given twice", (unsigned int)domain.pkey);
	if (config->domain_count == MAX_DOMAINS)
		return refuse(parser, "more than %d domains", MAX_DOMAINS);
	config->domains[config->domain_count++] = domain;
	return true;
}

static bool parse_line(struct parser *parser, char *line)
{
	struct config *config = parser->config;
	const char *name;

	line[strcspn(line, "#")] = '\0';
	for (unsigned char *c = (unsigned char *)line; *c; c++) {
		if (!isprint(*c) && !isspace(*c))
			return refuse(parser, "column %td: byte 0x%02x is not printable ASCII",
				      (char *)c - line + 1, *c);
		*c = tolower(*c);
	}

	name = strtok_r(line, SEPARATORS, &parser->rest);
	if (name && !strcmp(name, "domain")) {
		if (!parse_domain(parser))
			return false;
	} else if (!parse_pairs(parser, name, global_settings, config, &parser->globals_seen)) {
		return false;
	}
	if (config->domain_count > config->max_groups)
		return refuse(parser, "max-groups is less than the number of domains");
	return true;
}

bool config_parse(struct config *config, const char *name, const char *text, size_t size,
		  FILE *errors)
{
	struct parser parser = { .config = config, .name = name, .errors = errors };
	char *copy = allocated(strndup(text, size)), *line = copy;
	bool has_nul = strlen(copy) < size, good = true;

	*config = default_config;
	if (!strncmp(line, UTF8_BOM, strlen(UTF8_BOM)))
		line += strlen(UTF8_BOM);
	while (good && line) {
		char *end = line + strcspn(line, "\r\n");
		char *next = *end ? end + 1 + !strncmp(end, "\r\n", 2) : NULL;

		parser.line++;
		*end = '\0';
		if (!next && has_nul)
			good = refuse(&parser, "a NUL byte; save the file as UTF-8");
		else
			good = parse_line(&parser, line);
		line = next;
	}
	free(copy);

	if (!config->domain_count)
		config->domains[config->domain_count++] = default_domain;
	return good;
}

bool config_read(struct config *config, const char *path, FILE *errors)
{
	char *text = allocated(malloc(CONFIG_MAX_BYTES + 1));
	FILE *file = fopen(path, "re");
	size_t size = file ? fread(text, 1, CONFIG_MAX_BYTES + 1, file) : 0;
	bool good = false;

	if (!file || ferror(file))
		fprintf(errors, "%s: %m\n", path);
	else if (size > CONFIG_MAX_BYTES)
		fprintf(errors, "%s: longer than %d bytes\n", path, CONFIG_MAX_BYTES);
	else
		good = config_parse(config, path, text, size, errors);

	if (file)
		fclose(file);
	free(text);
	return good;
}

static void print_pairs(const struct setting *settings, const void *object, char separator,
			FILE *out)
{
	for (const struct setting *setting = settings; setting->name; setting++) {
		unsigned long long value = *(const uint64_t *)(object + setting->offset);

		if (setting->scale && !value)
			continue;
		if (setting != settings)
			fputc(separator, out);
		if (setting->scale)
			fprintf(out, "%s %s", setting->name, scale_name(setting->scale, value));
		else
			fprintf(out, setting->is_key ? "%s 0x%llx" : "%s %llu", setting->name,
				value);
	}
	fputc('\n', out);
}

void config_print(const struct config *config, FILE *out)
{
	print_pairs(global_settings, config, '\n', out);
	for (unsigned int i = 0; i < config->domain_count; i++)
		print_pairs(domain_settings, &config->domains[i], ' ', out);
}

const struct domain *config_domain(const struct config *config, uint16_t pkey)
{
	for (unsigned int i = 0; i < config->domain_count; i++)
		if (config->domains[i].pkey == (pkey | PKEY_FULL_MEMBER))
			return &config->domains[i];
	return NULL;
}
