/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IPOR_H
#define IPOR_H

#include <json.h>

/* An array of all links, or of that with @ifindex. Exits on any error. */
struct json_object *query_links(unsigned int ifindex);

void print_link(struct json_object *link);

#endif
