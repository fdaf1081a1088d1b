/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IPOR_SA_DAEMON_H
#define IPOR_SA_DAEMON_H

#include "config.h"

#define DEFAULT_CONFIG	"/etc/ipor-sa.conf"
#define DEFAULT_SOCKET	"/run/ipor-sa/control"

struct options {
	const char *config;	/* NULL while there is no file */
	const char *socket;
	const char *device;	/* NULL for the host's only one */
	int port;
};

bool options_read_config(struct options *options, struct config *config, FILE *errors);
int daemon_run(struct options *options);

#endif
