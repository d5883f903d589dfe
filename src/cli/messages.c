#include "cli/messages.h"

#include <string.h>

#include "base/text.h"
#include "base/util.h"

/* The flags of these are their names, with dashes for underscores. */
static const char *const OPTIONS[] = {
    "allow_mismatch",
    "bigwig",
    "centre",
    "chrom_sizes",
    "columns",
    "control",
    "device",
    "edge",
    "eval_batch_size",
    "explain_top",
    "extra_input",
    "fasta",
    "forward_only",
    "full",
    "gaps",
    "genome",
    "heads",
    "hits",
    "ignore_classifier",
    "image_size",
    "input_data",
    "input_length",
    "keep",
    "logits",
    "member",
    "model",
    "model_json",
    "models",
    "motifs",
    "neighbours",
    "no_control",
    "null",
    "optimizer",
    "output",
    "overwrite",
    "pair",
    "peaks",
    "per_strand",
    "probe_l2",
    "profiles",
    "proj_selector",
    "rank_by",
    "rc_average",
    "regions",
    "schema",
    "seed",
    "shap",
    "shap_rule",
    "show",
    "shuffles",
    "signal",
    "split",
    "stranded",
    "task",
    "temperature",
    "tile",
    "train",
    "train_split",
    "weight_decay",
    "window",
};

static const char *const IRREGULAR[][2] = {{"float32", "dtype float32"},
                                           {"rows", "row"},
                                           {"sequence_input", "model-role sequence"},
                                           {"profile_output", "model-role profile"},
                                           {"counts_output", "model-role counts"},
                                           {"tasks", "model-role tasks"},
                                           {"no_profile", "model-role no-profile"}};

static bool is_quoted(const char *text, const char *name)
{
    return *text == '`' && clift_has_prefix(text + 1, name) && text[1 + strlen(name)] == '`';
}

/* Of the option that `text` starts with, or null. */
static const char *find_flag(const char *text)
{
    for (size_t i = 0; i < CLIFT_COUNT(IRREGULAR); i++)
        if (is_quoted(text, IRREGULAR[i][0]))
            return IRREGULAR[i][1];
    for (size_t i = 0; i < CLIFT_COUNT(OPTIONS); i++)
        if (is_quoted(text, OPTIONS[i]))
            return OPTIONS[i];
    return NULL;
}

clift_cli_message clift_name_flags(const char *message)
{
    enum { LONGEST_FLAG = 32 };
    clift_cli_message shown = {""};
    for (char *to = shown.text; *message && to < shown.text + sizeof shown.text - LONGEST_FLAG;) {
        const char *flag = find_flag(message);
        if (!flag) {
            *to++ = *message++;
            continue;
        }
        for (to = stpcpy(to, "--"); *flag; flag++)
            *to++ = *flag == '_' ? '-' : *flag;
        message = strchr(message + 1, '`') + 1;
    }
    return shown;
}
