#include "reports/bundle/known.h"

const struct defect *known_defect(const struct result *result)
{
	(void)result;
	return NULL;
}
