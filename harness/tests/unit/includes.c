// SPDX-License-Identifier: GPL-2.0
/* The lint of includes, on small trees of our own. */
#include <criterion/criterion.h>

#include "tests/support/assert_text.h"
#include "tests/support/scratch.h"

#define TREE                                                                                 \
	"cd $T; mkdir -p harness/base harness/api harness/check/spe cases runners reports\n" \
	"touch harness/base/a.h harness/api/b.h harness/check/c.h harness/check/spe/d.h cases/e.h\n"
#define LINT "\n$OLDPWD/harness/tests/includes.sh 2>&1"

TestSuite(includes, .init = scratch_make, .fini = scratch_remove);

Test(includes, the_right_way_passes)
{
	assert_exit(0, TREE "echo '#include \"base/a.h\"' >harness/api/b.c" LINT);
}

Test(includes, the_wrong_way_fails_however_it_is_written)
{
	static const char *const names[] = { "\"api/b.h\"", "\"../api/b.h\"", "<harness/api/b.h>",
					     "\"cases/e.h\"" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		assert_exit(1, TREE "echo '#include %s' >harness/base/a.c" LINT, names[i]);
		assert_has(scratch_output(), "harness/base/a.c may not include ");
	}
}

Test(includes, a_cycle_within_a_layer_fails)
{
	assert_exit(1, TREE "echo '#include \"check/spe/d.h\"' >harness/check/c.c\n"
			    "echo '#include \"check/c.h\"' >harness/check/spe/d.c" LINT);
	assert_has(scratch_output(), "harness/check/spe");
}
