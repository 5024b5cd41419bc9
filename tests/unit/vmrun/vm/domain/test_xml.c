/* The VM that libvirt is asked for. */
#include <libxml/parser.h>
#include <libxml/xpath.h>

#include "tests/unit/support/test.h"
#include "vmrun/vm/domain/xml.h"

static const struct domain_spec emulated = {
	.emulator = "/a <b> & 'c'/vmrun-qemu",
	.cpus = 1,
	.memory_bytes = 1 << 30,
	.tsc_khz = 2500000,
};

static void assert_holds(const struct domain_spec *spec, const char *xpath)
{
	AUTO_FREE char *xml = xml_describe(spec);
	xmlDoc *doc = xmlReadDoc(BAD_CAST xml, NULL, NULL, 0);
	xmlXPathContext *context = xmlXPathNewContext(doc);
	xmlXPathObject *found = xmlXPathEval(BAD_CAST xpath, context);
	bool holds = found && xmlXPathCastToBoolean(found);

	xmlXPathFreeObject(found);
	xmlXPathFreeContext(context);
	xmlFreeDoc(doc);
	if (!holds)
		fail_msg("%s does not hold in\n%s", xpath, xml);
}

static void a_path_stays_text(void **state)
{
	(void)state;
	assert_holds(&emulated, "//emulator = \"/a <b> & 'c'/vmrun-qemu\"");
}

static void only_an_emulated_guest_is_tuned_for_emulation(void **state)
{
	struct domain_spec kvm = emulated;

	(void)state;
	kvm.kvm = true;
	assert_holds(&emulated, "contains(//cmdline, ' tsc_early_khz=2500000 ')");
	assert_holds(&emulated, "contains(//cmdline, ' norandmaps') and //cpu/feature");
	assert_holds(&kvm, "/domain/@type = 'kvm' and not(//cpu/feature[@name = 'erms'])");
	assert_holds(&kvm, "not(contains(//cmdline, 'norandmaps') or contains(//cmdline, 'tsc'))");
	assert_holds(&emulated, "contains(//cmdline, ' initcall_blacklist=')");
	assert_holds(&kvm, "not(contains(//cmdline, 'init'))");
}

static void on_kvm_a_guest_has_a_clock_but_no_nesting_or_counters(void **state)
{
	struct domain_spec kvm = emulated;

	(void)state;
	kvm.kvm = true;
	assert_holds(&kvm, "//*[@value = '-machine']/following-sibling::*[1]/@value = 'rtc=on'");
	assert_holds(
		&kvm,
		"count(//cpu/feature[@policy = 'disable'][@name = 'vmx' or @name = 'svm']) = 2");
	assert_holds(&kvm, "//features/pmu/@state = 'off'");
}

static void the_chain_of_disks_is_spelt_out_to_its_end(void **state)
{
	struct domain_spec layered = emulated;

	(void)state;
	layered.layers = 2;
	layered.backing_files = 4;
	assert_holds(&layered, "count(//disk[1]//backingStore[format/@type = 'qcow2']) = 6");
	layered.has_rescued_disk = true;
	assert_holds(&layered, "count(//disk[1]//backingStore[format/@type = 'qcow2']) = 2");
	assert_holds(&layered, "count(//disk[2]//backingStore[format/@type = 'qcow2']) = 7");
	assert_holds(&layered,
		     "count(//backingStore[format/@type = 'raw']/backingStore[not(*)]) = 2");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_path_stays_text),
		cmocka_unit_test(only_an_emulated_guest_is_tuned_for_emulation),
		cmocka_unit_test(on_kvm_a_guest_has_a_clock_but_no_nesting_or_counters),
		cmocka_unit_test(the_chain_of_disks_is_spelt_out_to_its_end),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
