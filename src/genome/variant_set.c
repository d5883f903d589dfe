#include "genome/variant_set.h"

#include <ctype.h>

#include "base/error.h"
#include "base/file.h"
#include "base/util.h"
#include "genome/samples_private.h"
#include "genome/variant_spool.h"

typedef struct {
    clift_variant_source source;
    clift_variant_set *set;
    clift_samples *samples;
    int only_contig;           /* -1 for all */
    clift_variant_spool spool; /* the records wait there until the orientation is known */
    kstring_t text;
} variant_filter;

static clift_which_allele find_effect_allele(const clift_variant_record *record)
{
    clift_which_allele which = CLIFT_FIRST_ALLELE;
    while (which < CLIFT_UNKNOWN_ALLELE &&
           strcasecmp(record->effect_allele, record->alleles[which]) != 0)
        which++;
    return which;
}

/* A variant's text is a byte for its check; its alleles, id and end, each with a terminator; a
 * byte for its effect allele; and its kept cells, with a terminator. */
static bool pack(const clift_variant_record *record, kstring_t *text)
{
    bool fits = kputc(CLIFT_ALLELE_MATCH, ks_clear(text)) >= 0;
    for (int allele = 0; allele < CLIFT_ALLELES; allele++) {
        for (const char *c = record->alleles[allele]; fits && isalpha(*c); c++)
            fits = kputc(toupper(*c), text) >= 0;
        fits = fits && kputc('\0', text) >= 0;
    }
    return fits && ksprintf(text, "%s%c%s%c%c%s%c", record->id, '\0', record->end, '\0',
                            find_effect_allele(record), record->kept, '\0') >= 0;
}

static clift_variant unpack(const char *text, int contig, int64_t position)
{
    clift_variant variant = {.contig = contig, .position = position, .check = *text++};
    for (int allele = 0; allele < CLIFT_ALLELES; allele++) {
        variant.alleles[allele] = text;
        variant.lengths[allele] = strlen(text);
        text += variant.lengths[allele] + 1;
    }
    variant.id = text;
    variant.end = text + strlen(text) + 1;
    text = variant.end + strlen(variant.end) + 1;
    variant.effect_allele = (clift_which_allele)text[0];
    variant.kept = text + 1;
    return variant;
}

static bool is_allele(const char *text)
{
    return clift_is_bases(text) || strcmp(text, "-") == 0;
}

static clift_variant_outcome judge_record(const variant_filter *state,
                                          const clift_variant_record *record, int contig)
{
    if (!record->has_position)
        return CLIFT_VARIANT_NO_POSITION;
    if (strcmp(record->alleles[1], ".") == 0 || clift_is_unlisted_allele(record->alleles[1]))
        return CLIFT_VARIANT_NO_ALTERNATIVE;
    if (!is_allele(record->alleles[0]) || !is_allele(record->alleles[1]))
        return CLIFT_VARIANT_NOT_BASES;
    if (contig < 0)
        return CLIFT_VARIANT_UNKNOWN_CONTIG;
    if (state->source.listed && !state->source.listed[contig])
        return CLIFT_VARIANT_UNLISTED_CONTIG;
    const int64_t size = clift_genome_contigs(state->source.genome)[contig].length;
    return record->position < 0 || record->position >= size ? CLIFT_VARIANT_OFF_CONTIG
                                                            : CLIFT_VARIANT_KEPT;
}

/* Sets the variant's check. */
static clift_variant_outcome judge_alleles(variant_filter *state, clift_variant *variant,
                                           const uint8_t *bases)
{
    const clift_variant_source *source = &state->source;
    const size_t half = source->length / 2;
    const size_t longer = CLIFT_MAX(variant->lengths[0], variant->lengths[1]);
    const int64_t start = variant->position - (int64_t)half;

    if (longer > source->length - half ||
        (clift_is_indel(variant) && longer > source->longest_indel))
        return CLIFT_VARIANT_TOO_LONG;
    variant->check = clift_census_check(&state->set->census, variant, bases,
                                        state->set->orientation.genome_allele);

    const int64_t end = start + (int64_t)clift_flank_length(variant, source->length);
    const bool fits =
        start >= 0 && end <= clift_genome_contigs(source->genome)[variant->contig].length;
    if (variant->check == CLIFT_ALLELE_NEITHER && clift_is_indel(variant))
        return CLIFT_VARIANT_MISMATCHED_INDEL;
    return fits || source->edge == CLIFT_EDGE_PAD ? CLIFT_VARIANT_KEPT : CLIFT_VARIANT_OVERHANGING;
}

static void add_to_checksums(const variant_filter *state, const clift_variant *variant,
                             clift_variant_place *place)
{
    clift_variant_set *set = state->set;
    const char *name = clift_genome_contigs(state->source.genome)[variant->contig].name;
    const char *text = state->text.s, *last = variant->kept - 1;
    const char *after_id = variant->end - 1;

    clift_checksum_add(&set->checksum, name, strlen(name));
    clift_checksum_add(&set->checksum, &variant->position, sizeof variant->position);
    if (set->file.format.layout.has_newer_id) { /* so that the first release's work resumes */
        clift_checksum_add(&set->checksum, text, variant->id - text);
        set->id_crc = clift_crc32c(set->id_crc, variant->id, variant->end - variant->id);
        text = after_id;
    }
    clift_checksum_add(&set->checksum, text, last - text);
    place->gap_size = clift_flank_length(variant, state->source.length);
    place->gap_start = clift_checksum_add_gap(&set->checksum, place->gap_size);
    set->effect_crc = clift_crc32c(set->effect_crc, last, 1);
    set->kept_crc = clift_crc32c(set->kept_crc, variant->kept, strlen(variant->kept) + 1);
}

static int64_t text_start(const clift_variant_set *set, size_t index)
{
    return index ? set->places[index - 1].text_end : 0;
}

static clift_status keep(variant_filter *state, const clift_variant *variant, int64_t line,
                         clift_error *err)
{
    clift_variant_set *set = state->set;
    const size_t count = state->samples->count;
    if (!CLIFT_GROW(set->places, count))
        return clift_out_of_memory(err);
    set->places[count].text_end = text_start(set, count) + (int64_t)state->text.l;
    state->text.s[0] = (char)variant->check;
    fwrite(state->text.s, 1, state->text.l, set->texts);
    add_to_checksums(state, variant, &set->places[count]);
    return clift_samples_add(
        state->samples, (clift_sample_entry){line, variant->position, .source = variant->contig},
        err);
}

static void skip(variant_filter *state, const clift_variant_record *record,
                 clift_variant_outcome outcome)
{
    /* A VCF's line may list other alleles, which are scored. */
    char reason[256];
    snprintf(reason, sizeof reason, "%s (%.20s to %.20s)", clift_outcome_reason(outcome),
             record->alleles[0], record->alleles[1]);
    clift_samples_skip(state->samples, record->line, record->text, reason);
}

static clift_status filter_variant(const clift_variant_record *record, int contig,
                                   const uint8_t *bases, void *context, clift_error *err)
{
    variant_filter *state = context;
    clift_variant_outcome outcome = judge_record(state, record, contig);
    clift_variant variant;
    clift_status status;
    if (outcome == CLIFT_VARIANT_KEPT) {
        if (!pack(record, &state->text))
            return clift_out_of_memory(err);
        variant = unpack(state->text.s, contig, record->position);
        outcome = judge_alleles(state, &variant, bases);
    }
    status =
        clift_census_count(&state->set->census, outcome, record->contig, state->source.edge, err);
    if (status || outcome == CLIFT_VARIANT_KEPT)
        return status ? status : keep(state, &variant, record->line, err);
    skip(state, record, outcome);
    return CLIFT_OK;
}

static clift_status spool_record(const clift_variant_record *record, void *context,
                                 clift_error *err)
{
    variant_filter *state = context;
    const int contig =
        clift_samples_find_contig(state->samples, state->source.options->variants, record->contig);
    clift_variant_record kept = *record;

    if (state->only_contig >= 0 && contig != state->only_contig) /* it only has a vote */
        kept.text = kept.id = kept.kept = "";
    return clift_variant_spool_write(&state->spool, &kept, contig, err);
}

static clift_status count_vote(const clift_variant_record *record, int contig, const uint8_t *bases,
                               void *context, clift_error *err)
{
    (void)contig, (void)err;
    if (bases)
        clift_orientation_count(&((variant_filter *)context)->set->orientation, record, bases);
    return CLIFT_OK;
}

static clift_status check_spooled(variant_filter *state, clift_error *err)
{
    const clift_variant_source *source = &state->source;
    clift_variant_set *set = state->set;
    clift_variant_pass pass = {.genome = source->genome,
                               .only_contig = -1,
                               .longest = CLIFT_LONGEST_SUBSTITUTION,
                               .threads = source->threads,
                               .observer = source->observer,
                               .activity = "finding the genome's allele",
                               .unit = set->file.is_bcf ? "record" : "line",
                               .visit = count_vote,
                               .context = state};
    const clift_status status = clift_variant_spool_read(&state->spool, &pass, err);

    if (status)
        return status;
    clift_orientation_decide(&set->orientation, &set->file.format.layout);
    pass.only_contig = state->only_contig;
    pass.longest = source->length;
    pass.activity = "checking alleles";
    pass.visit = filter_variant;
    return clift_variant_spool_read(&state->spool, &pass, err);
}

static clift_status read_variants(variant_filter *state, clift_error *err)
{
    const clift_variants_options *options = state->source.options;
    const clift_genome *genome = state->source.genome;
    clift_variant_set *set = state->set;
    clift_format_request request = {.schema = options->schema, .keep = state->source.keep};
    clift_status status;

    if (options->chromosome &&
        (state->only_contig = clift_genome_find(genome, options->chromosome)) < 0)
        return clift_fail(err, CLIFT_EINVAL, "the chromosome asked for, %s, is not in %s",
                          options->chromosome, clift_genome_path(genome));
    if ((status = clift_columns_parse(state->source.columns, &request.columns, err)) ||
        (status = clift_temporary_open(&state->spool.file, err)) ||
        (status = clift_temporary_open(&set->texts, err)) ||
        (status = clift_samples_begin(state->source.genome, state->source.length, &state->samples,
                                      err)) ||
        (status = clift_variant_file_read(options->variants, &request, state->source.observer,
                                          &set->file, spool_record, state, err)) ||
        (status = check_spooled(state, err)) || (status = clift_temporary_flush(set->texts, err)) ||
        (status = clift_census_judge(&set->census, genome, options->allow_mismatch, err)))
        return status;
    if (state->samples->count == 0)
        return clift_fail(err, CLIFT_EINVAL, "no variant is on %s", options->chromosome);
    return CLIFT_OK;
}

clift_status clift_variant_set_read(clift_variant_source source, clift_variant_set *set,
                                    clift_samples **out, clift_error *err)
{
    variant_filter state = {.source = source, .set = set, .only_contig = -1};
    const clift_status status = read_variants(&state, err);
    clift_variant_spool_close(&state.spool);
    ks_free(&state.text);
    return clift_samples_conclude(state.samples, status, source.options->variants, out, err);
}

void clift_variant_set_release(clift_variant_set *set)
{
    if (set->texts)
        fclose(set->texts);
    free(set->places);
}

clift_status clift_variant_set_fetch(const clift_variant_set *set, const clift_samples *samples,
                                     size_t index, kstring_t *text, clift_variant *variant,
                                     clift_error *err)
{
    const int64_t start = text_start(set, index), size = set->places[index].text_end - start;
    const clift_sample sample = clift_samples_at(samples, index);

    if (ks_resize(text, size))
        return clift_out_of_memory(err);
    if (clift_temporary_read(set->texts, start, text->s, size, err))
        return CLIFT_EIO;
    *variant = unpack(text->s, sample.contig, sample.centre);
    return CLIFT_OK;
}

clift_status clift_variant_set_checksum(const clift_variant_set *set, const clift_samples *samples,
                                        size_t index, clift_checksum whole, uint32_t *crc_share,
                                        clift_error *err)
{
    const clift_variant_place place = set->places[index];
    const clift_sample sample = clift_samples_at(samples, index);
    uint8_t *flank = malloc(place.gap_size);
    const clift_status status = flank ? clift_genome_fetch(samples->genome, sample.contig,
                                                           sample.start, place.gap_size, flank, err)
                                      : clift_out_of_memory(err);
    if (!status)
        *crc_share ^= clift_checksum_share(whole, place.gap_start, flank, place.gap_size);
    free(flank);
    return status;
}
