// SPDX-License-Identifier: GPL-2.0
#include "bundle/redact.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

static json_t *document_of(struct redaction *redaction, const char *kinds)
{
	json_t *document = json_loads(
		"{\"run\": {\"board\": \"rack7\", \"command\": [\"perfproof\", \"run\", \"--target\","
		" \"ssh:ci@juno.lab.example\"]}, \"target\": {\"board\": \"Juno r2\", \"hostname\":"
		" \"pass\", \"cmdline\": \"root=/dev/nfs ip=dhcp\"}, \"results\": [{\"status\":"
		" \"pass\", \"reason\": \"pass lost rack7\"}]}",
		0, NULL);
	struct error error;

	cr_assert(!redaction_parse(redaction, kinds, &error));
	redaction_learn(redaction, document);
	return document;
}

Test(redact, each_kind_goes_and_the_rest_stays)
{
	static const char *const cases[][3] = {
		{ "hosts", "ci@juno.lab.example, JUNO: rack7 rack71",
		  "[host], [host]: [host] rack71" },
		{ "hosts", "Linux version 6.1 (me@build) (gcc)",
		  "Linux version 6.1 ([host]) (gcc)" },
		{ "hosts", "ffff800008012345 root=/dev/nfs ip=dhcp",
		  "ffff800008012345 root=/dev/nfs ip=dhcp" },
		{ "commands", "got root=/dev/nfs ip=dhcp.", "got [command line]." },
		{ "commands", "[0.1] Kernel command line: a=b c\nrack7",
		  "[0.1] Kernel command line: [command line]\nrack7" },
		{ "commands", "PID: 3 Comm: secret Not tainted",
		  "PID: 3 Comm: [task] Not tainted" },
		{ "addresses", "x0 : ffff800008012345 [<0xFFF0000012345678>]",
		  "x0 : ffff000000000000 [<0xffff000000000000>]" },
		{ "addresses", "0000ffffb7a01234 ffffb7a01234 18446744073595551616",
		  "0000ffffb7a01234 ffffb7a01234 18446744073595551616" },
		{ "addresses", "Kernel Offset: 0x2c4e00000 from x\n",
		  "Kernel Offset: [address]\n" },
		{ "addresses, hosts", "rack7=ffffffff81000000", "[host]=ffff000000000000" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct redaction redaction = { 0 };
		char *text;

		json_decref(document_of(&redaction, cases[i][0]));
		text = redact_text(&redaction, cases[i][1]);
		cr_assert_str_eq(text, cases[i][2]);
		free(text);
		redaction_free(&redaction);
	}
}

Test(redact, json_loses_its_secrets_but_not_its_keywords)
{
	struct redaction redaction = { 0 };
	json_t *document = document_of(&redaction, "all");
	char *text;

	redact_json(&redaction, document);
	text = json_dumps(document, JSON_COMPACT);
	cr_assert(strstr(text, "{\"run\":{},\"target\":{\"board\":"), "%s", text);
	cr_assert(strstr(text, "{\"status\":\"pass\",\"reason\":\"[host] lost [host]\"}"), "%s",
		  text);
	free(text);
	json_decref(document);
	redaction_free(&redaction);
}

Test(redact, a_mistyped_kind_is_refused)
{
	struct redaction redaction = { 0 };
	struct error error;

	cr_assert(redaction_parse(&redaction, "hosts,adresses", &error));
	cr_assert(strstr(error.text, "did you mean 'addresses'"));
}
