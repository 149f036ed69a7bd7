// SPDX-License-Identifier: GPL-2.0
#include "reports/html/markup.h"

#include <stdarg.h>
#include <stdlib.h>

static const char style[] =
	":root{--colour:#1b2430;--soft:#566170;--rule:#d5dae1;--wash:#f3f5f8;--good:#17694a;"
	"--bad:#b8261b;--warn:#8a5a00;--data:#1f62b3;color-scheme:light}"
	"*{box-sizing:border-box}"
	"body{margin:0 auto;max-width:62rem;padding:1.5rem;color:var(--colour);background:#fff;"
	"font:15px/1.5 system-ui,'Liberation Sans',sans-serif;overflow-wrap:anywhere}"
	"h1{font-size:1.7rem;line-height:1.2;margin:.2rem 0}"
	"h2{font-size:1.15rem;margin:2rem 0 .6rem;padding-bottom:.25rem;"
	"border-bottom:1px solid var(--rule)}"
	"h3{font-size:1.05rem;margin:0}p,ul{margin:.35rem 0}ul{padding-left:1.2rem}"
	"a{color:inherit;text-decoration-color:#98a2b0;text-underline-offset:.2em}"
	"code,pre{font:13px/1.4 ui-monospace,'DejaVu Sans Mono',monospace}"
	"pre{background:var(--wash);padding:.6rem .8rem;margin:.4rem 0;white-space:pre-wrap}"
	".good{--tone:var(--good)}.bad{--tone:var(--bad)}.warn{--tone:var(--warn)}"
	".none{--tone:var(--soft)}.soft,footer{color:var(--soft)}h1 span{color:var(--tone)}"
	".brand{font-size:.8rem;font-weight:700;letter-spacing:.08em;color:var(--soft)}"
	".badge{color:var(--tone);border:1px solid;border-radius:3px;padding:0 .4em;"
	"font-size:.78rem;font-weight:700;white-space:nowrap;text-transform:uppercase;"
	"vertical-align:.1em}"
	".finding{border:1px solid var(--rule);border-left:5px solid var(--tone);"
	"padding:.6rem 1rem;margin:.8rem 0}.reason{font-size:1.1rem}"
	".notice{background:#fdf6e3;border:1px dashed var(--warn);padding:.4rem 1rem;"
	"margin:.8rem 0}"
	"dl{display:grid;grid-template-columns:fit-content(40%) 1fr;gap:.1rem 1.2rem;margin:.4rem 0}"
	"dt{color:var(--soft)}dd{margin:0}.scroll{overflow-x:auto}"
	"@media(min-width:56rem){.twin dl{grid-template-columns:auto 1fr auto 1fr}}"
	"table{border-collapse:collapse;margin:.5rem 0;font-size:.92rem}.wide{width:100%}"
	"caption,figcaption{text-align:left;font-weight:600;padding:.3rem 0}"
	"caption{white-space:nowrap}"
	"th,td{text-align:left;vertical-align:baseline;padding:.25rem 1rem .25rem 0;"
	"border-bottom:1px solid var(--rule);overflow-wrap:normal}"
	"td:last-child{overflow-wrap:anywhere}thead th{color:var(--soft);font-weight:600}"
	"tbody th{font-weight:400;white-space:nowrap}"
	".n{text-align:right;white-space:nowrap;font-variant-numeric:tabular-nums}"
	".grid td,.grid thead th{text-align:center;padding:.25rem 1px;white-space:nowrap}"
	".grid{font-size:.85rem}.grid thead th{min-width:1.7rem;line-height:1.1}small{font-weight:400}"
	".mark{color:var(--tone);font-weight:700;padding:.15rem .2rem}.mark.bad{background:#fbe9e7}"
	"a.mark{text-decoration:none}a.mark:hover,a.mark:focus{outline:1px solid}"
	".mark.warn{background:#fdf6e3}.grid.nights td:first-child{text-align:left;padding-right:.6rem}"
	".n.long{white-space:normal;min-width:10rem}.remark{width:100%;min-width:15rem}.file{margin-right:.6rem;color:var(--data)}"
	".run{display:none}.run:target{display:block;min-height:100vh}details{margin:.3rem 0}"
	".trend summary{color:inherit}"
	".pair{table-layout:fixed;min-width:40rem}.pair td{overflow-wrap:anywhere}"
	"section{margin:1.2rem 0 2rem}figure{margin:.8rem 0;break-inside:avoid}"
	".key{font-size:.85rem;color:var(--soft)}summary{cursor:pointer;color:var(--soft)}"
	"footer{margin-top:2rem;padding-top:.5rem;border-top:1px solid var(--rule);font-size:.85rem}"
	"svg{display:block;width:100%;min-width:36rem;height:auto;font-size:13px}"
	"svg text{fill:var(--soft)}svg .name{fill:var(--colour);font-weight:600}"
	"svg .alarm{fill:var(--bad);font-weight:600}"
	".mid{text-anchor:middle}.end{text-anchor:end}svg path{fill:none}"
	".frame{fill:none;stroke:#98a2b0}.rule{stroke:#e6e9ee}.zero{stroke:var(--colour)}"
	".loose{stroke:#c3d5ec}.holds{stroke:var(--data)}.misses{stroke:var(--bad)}"
	".split{stroke:var(--bad);stroke-dasharray:2 2}.thick{stroke-width:2}"
	".span{fill:#dbe8f8}.dot{stroke:var(--colour);stroke-width:6;stroke-linecap:round}"
	".s0{stroke:var(--colour)}.s1{stroke:#d0620f;stroke-dasharray:9 5}"
	".s2{stroke:var(--data);stroke-dasharray:2 4}.s3{stroke:#8045a8;stroke-dasharray:11 4 2 4}";

void html_put(FILE *out, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	for (const char *at = format; *at; at++) {
		if (*at != '%') {
			fputc(*at, out);
			continue;
		}
		switch (*++at) {
		case 's':
			xml_put_text(out, va_arg(args, const char *), false);
			break;
		case 'd':
			fprintf(out, "%d", va_arg(args, int));
			break;
		case 'z':
			fprintf(out, "%zu", va_arg(args, size_t));
			at++;
			break;
		case 'f':
			fprintf(out, "%.1f", va_arg(args, double));
			break;
		default:
			abort();
		}
	}
	va_end(args);
}

void html_begin(FILE *out, const char *title)
{
	html_put(out,
		 "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
		 "<meta http-equiv=\"Content-Security-Policy\" "
		 "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
		 "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
		 "<title>perfproof: %s</title>\n",
		 title);
	fprintf(out, "<style>%s</style></head>\n<body><main>\n", style);
}

void html_end(FILE *out)
{
	html_put(out, "</main><footer>Written by perfproof %s.</footer></body></html>\n",
		 PERFPROOF_VERSION);
}

enum tone status_tone(enum status status)
{
	switch (status) {
	case STATUS_PASS:
		return TONE_GOOD;
	case STATUS_FAIL:
		return TONE_BAD;
	case STATUS_SKIP:
		return TONE_NONE;
	default:
		return TONE_WARN;
	}
}

const char *tone_class(enum tone tone)
{
	return (const char *[]){ "good", "bad", "warn", "none" }[tone];
}

const char *tone_sign(enum tone tone)
{
	return (const char *[]){ "✓", "✗", "!", "–" }[tone];
}

void html_headline(FILE *out, enum tone tone, const char *headline, const char *subtitle)
{
	html_put(
		out,
		"<header><div class=\"brand\">PERFPROOF</div><h1 class=\"%s\"><span>%s</span> %s</h1>"
		"<p class=\"soft\">%s</p></header>\n",
		tone_class(tone), tone_sign(tone), headline, subtitle);
}

void html_badge(FILE *out, enum tone tone, const char *word)
{
	html_put(out, "<span class=\"badge %s\">%s %s</span>", tone_class(tone), tone_sign(tone),
		 word);
}

void html_modelled(FILE *out, const char *modelled)
{
	if (*modelled)
		html_put(
			out,
			"<p class=\"notice\"><b>Modelled hardware: %s.</b> Results there speak for the driver "
			"and perf, and say nothing about silicon.</p>\n",
			modelled);
}

void html_injected(FILE *out, const char *faults)
{
	if (*faults)
		html_put(out, "<p class=\"notice\"><b>Injected on purpose:</b> %s</p>\n", faults);
}

void html_warnings(FILE *out, const struct strlist *warnings)
{
	for (size_t i = 0; i < warnings->count; i++)
		html_put(out, "<p class=\"notice\"><b>Warning:</b> %s</p>\n", warnings->items[i]);
}

void html_fact(FILE *out, const char *label, const char *words)
{
	if (words && *words)
		html_put(out, "<dt>%s</dt><dd>%s</dd>", label, words);
}

void html_fact_and_free(FILE *out, const char *label, char *words)
{
	html_fact(out, label, words);
	free(words);
}

void html_facts(FILE *out, const json_t *object)
{
	const json_t *value;
	const char *key;

	html_put(out, "<dl>");
	json_object_foreach((json_t *)object, key, value)
		html_put(out, "<dt>%s</dt><dd>%s</dd>", key, json_string_value(value));
	html_put(out, "</dl>\n");
}
