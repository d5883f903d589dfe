/* Which of a repository's files to download, by the rules that will then load them. */
#include <fnmatch.h>
#include <string.h>

#include "base/text.h"
#include "clift/model.h"
#include "import/archive/scan.h"

/* Where a model may be if no name shows one: in an archive, or in a SimCLR checkpoint. */
#define OPAQUE_NAMES "@(" CLIFT_ARCHIVE_NAMES "|checkpoint|flags.json|*.index|*.data-*)"

static void mark_files(const clift_packed_model *model, const char *const *names, size_t count,
                       bool *needed)
{
    const clift_path stem = clift_model_stem(model->name), folder = clift_path_in(model->name, "");
    for (size_t i = 0; i < count; i++)
        needed[i] |= strcmp(names[i], model->name) == 0 ||
                     clift_has_prefix(names[i], folder.text) ||
                     (clift_has_prefix(names[i], stem.text) &&
                      !fnmatch("@(.json|" CLIFT_ONNX_DATA "|" CLIFT_CLASS_NAMES ")",
                               names[i] + strlen(stem.text), FNM_EXTMATCH));
}

clift_status clift_choose_files(const char *const *names, size_t count, const char *member,
                                bool *needed, clift_error *err)
{
    clift_unpacked found = {0};
    clift_scan s = {.found = &found, .pattern = member};
    clift_status status = clift_scan_names(names, count, &s, err);
    bool any = found.count;

    if (!status)
        status = clift_scan_choose(&s, err);
    for (size_t i = 0; i < count; i++)
        any |= needed[i] = !found.count && !fnmatch(OPAQUE_NAMES, names[i], FNM_EXTMATCH);
    for (int i = 0; !status && i < found.chosen; i++)
        mark_files(&found.models[i], names, count, needed);
    clift_scan_release(&s);
    clift_unpacked_release(&found);
    return status || any ? status
                         : clift_fail(err, CLIFT_EFORMAT,
                                      "found no Keras model, SavedModel, PyTorch file or archive "
                                      "among its %zu files",
                                      count);
}
