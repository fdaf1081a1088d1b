/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IPOR_SA_SHOW_H
#define IPOR_SA_SHOW_H

#include "sa.h"

void show_table(const struct sa *sa, FILE *out);
void show_json(const struct sa *sa, FILE *out);

#endif
