#include "jobs/variants/reading.h"

#include <fnmatch.h>
#include <string.h>

#include "base/json.h"
#include "base/log.h"
#include "base/text.h"
#include "base/text_cell.h"
#include "genome/variant_name.h"
#include "jobs/variants/columns.h"

/* By clift_effects_of, and so by clift_which_allele. */
static const char *const ALLELES[] = {"allele1", "allele2", "unknown", "by row", "none"};

clift_effects_of clift_effects_in_format(const clift_variant_format *format)
{
    const int *at = format->layout.at, column = at[CLIFT_COLUMN_EFFECT_ALLELE];
    if (column == CLIFT_NO_COLUMN)
        return format->has_effects ? CLIFT_EFFECTS_UNKNOWN : CLIFT_NO_EFFECTS;
    if (column == at[CLIFT_COLUMN_ALLELE1])
        return CLIFT_EFFECTS_OF_FIRST;
    return column == at[CLIFT_COLUMN_ALLELE2] ? CLIFT_EFFECTS_OF_SECOND : CLIFT_EFFECTS_BY_ROW;
}

clift_effects_of clift_effects_in_record(const json_t *record)
{
    const char *name = clift_json_member_text(json_object_get(record, "inputs"), "effect_allele");
    clift_effects_of effects = 0;
    while (effects < CLIFT_NO_EFFECTS && strcmp(name, ALLELES[effects]) != 0)
        effects++;
    return effects;
}

/* As the user would choose this role's column. Null if it has none of its own. */
static const char *key_of(const clift_variant_layout *layout, clift_column_role role)
{
    if (layout->at[role] == CLIFT_NO_COLUMN || layout->at[role] >= CLIFT_NAME_CONTIG ||
        role == CLIFT_COLUMN_GENOME_ALLELE)
        return NULL;
    return role == CLIFT_COLUMN_POSITION && layout->from_zero ? "start" : clift_column_key(role);
}

void clift_record_variant_reading(const clift_variant_set *set, clift_work *work)
{
    const clift_variant_format *format = &set->file.format;
    const clift_effects_of effects = clift_effects_in_format(format);
    const char *layout = format->layout.name;
    json_t *columns = json_object();

    for (clift_column_role role = 0; role < CLIFT_COLUMN_ROLES; role++) {
        const char *key = key_of(&format->layout, role);
        if (key && json_object_set_new(columns, key, clift_json_text(format->headings[role])))
            work->memory.failed = true;
    }
    clift_work_record_reading(work, "layout", json_string(layout ? layout : "named"));
    clift_work_record_reading(work, "columns", columns);
    clift_work_record_reading(work, "genome_allele",
                              json_string(ALLELES[set->orientation.genome_allele]));
    clift_work_record_reading(work, "effect_allele", json_string(ALLELES[effects]));
    if (effects == CLIFT_EFFECTS_BY_ROW)
        clift_work_record_reading(work, "effect_alleles_crc32c",
                                  json_sprintf("%08x", set->effect_crc));
    if (format->layout.has_newer_id)
        clift_work_record_reading(work, "ids_crc32c", json_sprintf("%08x", set->id_crc));
}

static bool is_named_after(const char *heading, const char *name, const char *suffixes)
{
    return clift_has_prefix(heading, name) &&
           fnmatch(suffixes, heading + strlen(name), FNM_EXTMATCH) == 0;
}

/* Whether the results may have a column of that name, or `earlier` has it. */
static bool is_taken(const char *heading, const clift_heads *outputs, const json_t *earlier)
{
    bool taken = is_named_after(heading, "",
                                "@(model|chr|pos|allele[12]|variant_id|allele_check|effect_@("
                                "allele|logfc|sign)|largest_change?(_in)|motif?(_change))");

    for (clift_score score = 0; score < CLIFT_SCORES; score++)
        taken |= is_named_after(heading, clift_score_name(score), "?(.pval|.fdr)");
    for (int i = 0; outputs && i < outputs->count; i++)
        taken |= is_named_after(heading, outputs->names[i], "_@(allele[12]|difference?(_sd))");
    for (size_t i = 0; i < json_array_size(earlier); i++)
        taken |= strcmp(heading, json_string_value(json_array_get(earlier, i))) == 0;
    return taken;
}

void clift_record_kept_columns(const clift_variant_set *set, const clift_heads *outputs,
                               clift_work *work)
{
    const clift_kept_columns *kept = &set->file.format.kept;

    if (!kept->count)
        return;
    json_t *headings = json_array();
    for (int i = 0; i < kept->count; i++) {
        clift_name_buffer heading = clift_named("%s", kept->headings[i]);
        for (int copy = 1; is_taken(clift_make_valid(heading.text), outputs, headings); copy++)
            heading = copy == 1 ? clift_named("input_%s", kept->headings[i])
                                : clift_named("input%d_%s", copy, kept->headings[i]);
        headings = clift_json_append(headings, json_string(heading.text));
    }
    clift_work_add_setting(work, "keep", headings);
    clift_work_record_reading(work, "kept_cells", json_sprintf("%08x", set->kept_crc));
}

static void log_columns(const clift_variant_format *format, const clift_observer *observer)
{
    const clift_variant_layout *layout = &format->layout;
    clift_error list = {""};

    for (clift_column_role role = 0; role < CLIFT_COLUMN_ROLES; role++)
        if (key_of(layout, role))
            clift_error_append(&list, "%s%s=%s", *list.message ? "," : "", key_of(layout, role),
                               format->headings[role]);
    clift_log(observer, CLIFT_NOTE, "columns%s%s: %s", layout->name ? " of the layout " : "",
              layout->name ? layout->name : "", list.message);
    if (format->ignores_harmonised)
        clift_log(observer, CLIFT_WARNING,
                  "the table also has harmonised columns, whose alleles are on the genome's "
                  "strand; to take those, give `columns` "
                  "chr=hm_chrom,pos=hm_pos,allele1=hm_other_allele,allele2=hm_effect_allele");
}

/* As `columns` takes it. */
static const char *allele_column(const clift_variant_format *format, int allele)
{
    const clift_column_role role = allele ? CLIFT_COLUMN_ALLELE2 : CLIFT_COLUMN_ALLELE1;
    return key_of(&format->layout, role) ? format->headings[role] : ALLELES[allele];
}

/* Such as "allele2 (column ALT)". */
static clift_name_buffer describe_allele(const clift_variant_format *format, int allele)
{
    return key_of(&format->layout, CLIFT_COLUMN_ALLELE1)
               ? clift_named("%s (column %s)", ALLELES[allele], allele_column(format, allele))
               : clift_named("%s", ALLELES[allele]);
}

static void log_orientation(const clift_variant_set *set, const clift_observer *observer)
{
    const clift_variant_format *format = &set->file.format;
    const clift_orientation *found = &set->orientation;
    const size_t indels = set->census.two_way_indels, *votes = found->votes;

    if (found->genome_allele != CLIFT_UNKNOWN_ALLELE)
        clift_log(observer, indels && found->is_doubtful ? CLIFT_WARNING : CLIFT_NOTE,
                  "the genome's allele is taken to be %s, %s%s",
                  describe_allele(format, found->genome_allele).text,
                  votes[0] + votes[1]
                      ? clift_named("as in %zu of %zu substitutions", votes[found->genome_allele],
                                    votes[0] + votes[1])
                            .text
                      : "though no substitution shows it",
                  indels ? clift_named("; that settles %zu indel%s both ways", indels,
                                       indels == 1 ? " that fits" : "s that fit")
                               .text
                         : "");
    else if (!indels)
        clift_log(observer, CLIFT_NOTE, "the genome's allele is found row by row");
    else
        clift_log(observer, CLIFT_WARNING,
                  "%zu indel%s ambiguous: the genome fits both alleles, and the file's "
                  "substitutions do not show which is its own (allele1 in %zu, allele2 in %zu). "
                  "The scores take it to be allele1, and may be those of the opposite event. If "
                  "you know, give `columns` genome_allele=%s or genome_allele=%s",
                  indels, indels == 1 ? " is" : "s are", votes[0], votes[1],
                  allele_column(format, 0), allele_column(format, 1));
}

static void log_checks(const size_t *checks, const clift_observer *observer)
{
    const size_t ambiguous = checks[CLIFT_ALLELE_AMBIGUOUS];
    clift_log(observer, checks[CLIFT_ALLELE_NEITHER] ? CLIFT_WARNING : CLIFT_NOTE,
              "alleles against the genome: %zu match, %zu swapped, %zu neither%s",
              checks[CLIFT_ALLELE_MATCH], checks[CLIFT_ALLELE_SWAPPED],
              checks[CLIFT_ALLELE_NEITHER],
              ambiguous ? clift_named(", %zu ambiguous", ambiguous).text : "");
}

static void log_effects(const clift_variant_format *format, bool legacy_layout, bool has_profile,
                        const clift_observer *observer)
{
    const clift_effects_of effects = clift_effects_in_format(format);
    const char *column = has_profile ? "effect_logfc" : "effect_sign";

    if (effects == CLIFT_NO_EFFECTS)
        return;
    clift_log(observer, CLIFT_NOTE, "%s is of %s against %s",
              has_profile ? "logfc" : "each difference", describe_allele(format, 1).text,
              describe_allele(format, 0).text);
    if (legacy_layout)
        return;
    if (effects == CLIFT_EFFECTS_UNKNOWN)
        clift_log(observer, CLIFT_WARNING,
                  "the header does not say which allele the effect sizes are of, so %s "
                  "is NA; give `columns` effect_allele=%s or effect_allele=%s",
                  column, allele_column(format, 0), allele_column(format, 1));
    else
        clift_log(
            observer, CLIFT_NOTE, "%s is of the effect allele, which is %s", column,
            effects == CLIFT_EFFECTS_BY_ROW
                ? clift_named("in column %s", format->headings[CLIFT_COLUMN_EFFECT_ALLELE]).text
                : describe_allele(format, effects).text);
}

void clift_log_variant_reading(const clift_variant_set *set, bool legacy_layout, bool has_profile,
                               const clift_observer *observer)
{
    log_columns(&set->file.format, observer);
    if (set->file.reference_blocks)
        clift_log(observer, CLIFT_NOTE, "reference blocks, which are not variants: %zu",
                  set->file.reference_blocks);
    log_checks(set->census.checks, observer);
    log_orientation(set, observer);
    log_effects(&set->file.format, legacy_layout, has_profile, observer);
}
