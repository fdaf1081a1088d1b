/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The socket between the commands and the daemon. A request is one byte. The
 * answer is text, ended by one byte: the command's exit status.
 */
#ifndef IPOR_SA_CONTROL_H
#define IPOR_SA_CONTROL_H

#include <stdbool.h>
#include <stdio.h>

enum control_request {
	CONTROL_SHOW_TABLE = 't',
	CONTROL_SHOW_JSON = 'j',
	CONTROL_RELOAD = 'r',
};

int control_listen(const char *path);
FILE *control_accept(int listener, enum control_request *request);
void control_finish(FILE *client, bool succeeded);
int control_call(const char *path, enum control_request request);

#endif
