// A reproducer: the IR as it was before a pass failed or crashed, under a line that names the pass.
#ifndef OX_TOOLS_REPRODUCER_H
#define OX_TOOLS_REPRODUCER_H

#include "common/tool.h"

/// Follows the events of a pipeline, and writes `path` if a pass fails or the process crashes.
void reproducer_observe(const char *path, OxPassEvent event, const char *pass, OxOp *root);
/// Appends the pipeline that the reproducer `text` names to `passes`, or reports that it has none.
bool reproducer_pipeline(const char *text, OxBuffer *passes);

#endif
