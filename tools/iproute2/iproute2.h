/* SPDX-License-Identifier: GPL-2.0 */
/* What the plugin uses of the ip binary, whose headers no package ships. */
#ifndef IPROUTE2_H
#define IPROUTE2_H

#include <stdio.h>
#include <linux/rtnetlink.h>

struct link_util {
	struct link_util *next;
	const char *id;
	int maxattr;
	int (*parse_opt)(struct link_util *lu, int argc, char **argv,
			 struct nlmsghdr *n);
	void (*print_opt)(struct link_util *lu, FILE *f, struct rtattr *tb[]);
	void *print_xstats;
	void (*print_help)(struct link_util *lu, int argc, char **argv, FILE *f);
	void *parse_ifla_xstats;
	void *print_ifla_xstats;
};

#define PRINT_ANY	4	/* as text or as JSON, whichever was asked for */
#define COLOR_NONE	6

int print_color_string(int type, int color, const char *key, const char *fmt,
		       const char *value);
int print_color_uint(int type, int color, const char *key, const char *fmt,
		     unsigned int value);

int addattr_l(struct nlmsghdr *n, int maxlen, int type, const void *data,
	      int alen);
int get_u16(__u16 *val, const char *arg, int base);
int get_u32(__u32 *val, const char *arg, int base);

/* These print an error and exit. */
void invarg(const char *msg, const char *arg);
void duparg(const char *key, const char *arg);

#endif
