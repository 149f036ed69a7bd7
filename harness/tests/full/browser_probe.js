// SPDX-License-Identifier: GPL-2.0
// Appended to a report by browser.c. It measures what was drawn, and leaves that in the title.
const all = (selector, root = document) => [...root.querySelectorAll(selector)];

// The middles of one panel's bars, left to right, in pixels above its zero line.
function heights(zero) {
	const base = zero.getBBox().y, bars = [];
	for (let path = zero.previousElementSibling; path.tagName == "path";
	     path = path.previousElementSibling)
		for (const [, x, y, h] of path.getAttribute("d").matchAll(/M(\S+) ([\d.-]+)v([\d.]+)/g))
			bars.push({ x: +x, y: base - y - h / 2, touches: +y <= base && +y + +h >= base });
	return bars.sort((a, b) => a.x - b.x);
}

function shape(zero) {
	const bars = heights(zero);
	const near = part => {
		const at = Math.round(part * (bars.length - 5));
		return bars.slice(at, at + 5).map(bar => bar.y).sort((a, b) => a - b)[2];
	};
	const rise = near(1) - near(0), early = near(0.3) - near(0);
	if (bars.every(bar => bar.touches))
		return "zero";
	if (rise < 60)
		return near(0.5) > 60 ? "flat" : "unclear";
	return early > rise / 10 ? "slope" : "step";
}

function isClipped(text) {
	const own = text.getBoundingClientRect(), svg = text.ownerSVGElement.getBoundingClientRect();
	return own.left < svg.left - 1 || own.right > svg.right + 1 || own.top < svg.top - 1 ||
	       own.bottom > svg.bottom + 1;
}

addEventListener("load", () => {
	const page = document.documentElement;
	document.title = [
		"foreign=" + (all("#x, i, img").length + (document.title == "ran")),
		"fetched=" + performance.getEntriesByType("resource").length,
		"clipped=" + all("svg text").filter(isClipped).length,
		"sideways=" + +(page.scrollWidth > page.clientWidth),
		"shapes=" + all("path.zero").map(shape),
		"verdict=" + document.querySelector("h1 span").innerText,
		"quoted=" + ["<b id=x>", "Comm: <i id=x>a</i>&"]
			.filter(text => document.querySelector("main").innerText.includes(text)).length,
	].join(" ");
});
