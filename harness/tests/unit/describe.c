// SPDX-License-Identifier: GPL-2.0
#include <criterion/criterion.h>
#include <stdlib.h>

#include "base/units.h"
#include "live/describe.h"
#include "tests/support/assert_text.h"
#include "tests/support/scratch_jobs.h"

static char *text;

static void end(void)
{
	free(text);
	scratch_remove();
}

TestSuite(describe, .init = scratch_make, .fini = end);

static void describe(const char *kernel_log)
{
	json_t *target = describe_tree(getenv("T"), kernel_log);

	free(text);
	text = json_dumps(target, JSON_COMPACT);
	json_decref(target);
}

Test(describe, a_server)
{
	scratch_write("sys/class/dmi/id/sys_vendor", "Acme\n");
	scratch_write("sys/class/dmi/id/product_name", "Rack \xff\n");
	scratch_write("sys/class/dmi/id/bios_version", "2.10\n");
	scratch_write("sys/firmware/acpi/tables", "");
	scratch_write("sys/devices/system/cpu/online", "0,2\n");
	scratch_write("sys/devices/system/cpu/cpu2/regs/identification/midr_el1",
		      "0x00000000413fd0c1\n");
	scratch_write("sys/bus/event_source/devices/arm_spe_0/caps/min_interval", "256\n");
	scratch_write("sys/bus/event_source/devices/armv8_pmuv3_0/cpus", "0,2\n");
	scratch_write("sys/bus/event_source/devices/arm_cmn_0/cpumask", "0\n");
	describe("<6>Booting Linux on physical CPU 0x0\n"
		 "<6>CPU features: detected: ARM erratum 1418040\n"
		 "<6>CPU features: detected: GIC system register CPU interface\n"
		 "<6>arch_timer: Enabling local workaround for ARM erratum 858921\n"
		 "<6>arch_timer: Enabling local workaround for ARM erratum 858921\n"
		 "<6>CPU: All CPU(s) started at EL2\n");
	assert_has(text, "\"modelled\":[],\"emulated\":false,\"virtualisation\":\"none\"");
	assert_has(text, "\"board\":\"Acme Rack \\\\xff\"");
	assert_has(text, "\"firmware\":{\"tables\":\"acpi\",\"efi\":false,\"version\":\"2.10\"}");
	assert_has(
		text,
		"\"errata\":[\"ARM erratum 1418040\",\"local workaround for ARM erratum 858921\"]");
	assert_has(text, "[{\"cpu\":0},{\"cpu\":2,\"midr\":\"0x00000000413fd0c1\"}]");
	assert_has(text, "\"caps\":{\"min_interval\":\"256\"}");
	assert_has(text, "armv8_pmuv3_0");
	assert_lacks(text, "arm_cmn_0");
}

Test(describe, what_cannot_be_learned_is_not_claimed)
{
	describe("<6>a log that has wrapped\n");
	assert_lacks(text, "errata");
	assert_has(text, "\"virtualisation\":\"unknown\"");
}

Test(describe, qemu_and_its_models)
{
	scratch_write("sys/firmware/devicetree/base/compatible", "linux,dummy-virt");
	describe(NULL);
	assert_has(text, "\"emulated\":false");
	scratch_write("sys/firmware/devicetree/base/fw-cfg@9020000/name", "fw-cfg");
	scratch_write("sys/module/perfproof_spe/refcnt", "0");
	scratch_write("sys/module/perfproof_ete/refcnt", "0");
	describe(NULL);
	assert_has(text, "\"modelled\":[\"spe\",\"etm\"],\"emulated\":true");
	describe("<6>smccc: KVM: hypervisor services detected\n");
	assert_has(text, "\"emulated\":false,\"virtualisation\":\"kvm\"");
}

Test(describe, trace_units_that_are_alike_share_an_entry)
{
	scratch_write("sys/devices/system/cpu/online", "0-3\n");
	for (int cpu = 0; cpu < 3; cpu++)
		scratch_write(
			show_text("sys/bus/event_source/devices/cs_etm/cpu%d/ts_source", cpu).text,
			cpu == 1 ? "-1\n" : "1\n");
	describe(NULL);
	assert_has(text, "\"trace_units\":[{\"registers\":{\"ts_source\":\"1\"},\"cpus\":\"0,2\"},"
			 "{\"registers\":{\"ts_source\":\"-1\"},\"cpus\":\"1\"}]");
}
