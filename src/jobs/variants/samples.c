#include "jobs/variants/samples.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/cores.h"
#include "base/log.h"
#include "genome/bases.h"
#include "genome/mt19937.h"
#include "genome/shuffle.h"
#include "jobs/variants/strongest.h"
#include "model/profile.h"
#include "tools/tracks/contigs.h"

/* Marks those of the genome's contigs that a file of sizes has. */
static clift_status read_listed(const char *path, const clift_genome *genome, bool *listed,
                                clift_error *err)
{
    clift_contig_list sizes = {0};
    clift_status status = clift_contigs_from_sizes(&sizes, path, err);

    for (size_t i = 0; !status && i < sizes.count; i++) {
        const clift_track_contig size = sizes.contigs[i];
        const int contig = clift_genome_find(genome, size.name);
        if (contig < 0)
            continue;
        const int64_t length = clift_genome_contigs(genome)[contig].length;
        if (length != size.length)
            status = clift_fail(err, CLIFT_EINVAL,
                                "%s gives %s %" PRId64 " bases, but in %s it has %" PRId64
                                "; they are of different assemblies",
                                path, size.name, size.length, clift_genome_path(genome), length);
        listed[contig] = true;
    }
    clift_contigs_release(&sizes);
    return status;
}

static clift_status read_file(clift_variant_source source, clift_cached_input *into,
                              clift_error *err)
{
    const clift_variants_options *options = source.options;
    const bool peaks = into->key.kind == CLIFT_CACHED_PEAKS;
    const char *sizes =
        peaks && options->peak_chrom_sizes ? options->peak_chrom_sizes : options->chrom_sizes;
    bool *listed = sizes ? calloc(clift_genome_contig_count(source.genome), sizeof *listed) : NULL;
    clift_status status = CLIFT_OK;

    if (sizes)
        status = listed ? read_listed(sizes, source.genome, listed, err) : clift_out_of_memory(err);
    source.listed = listed;
    if (!status)
        status = peaks ? clift_variant_peaks_read(source, &into->peaks, &into->samples, err)
                       : clift_variant_set_read(source, &into->variants, &into->samples, err);
    free(listed);
    return status;
}

static clift_status open_samples(const clift_work *work, clift_variant_sample_kind kind,
                                 clift_variant_samples *samples, clift_error *err)
{
    const clift_job *job = work->job;
    const clift_run_options *run = work->overrides;
    const clift_variants_options *options = run->variants;
    const clift_model_info *model = &job->model->info;
    const bool peaks = kind == CLIFT_SAMPLE_PEAK;
    const char *genome = peaks && options->peak_genome ? options->peak_genome : job->genome;
    clift_dna_inputs *inputs = peaks ? &samples->peak_inputs : &samples->variant_inputs;
    clift_variant_source source = {
        .options = options,
        .observer = &job->observer,
        .columns = run->columns,
        .keep = run->keep,
        .edge = job->edge,
        .threads = clift_thread_count(job->device->threads),
        .length = model->sequence_length,
        .longest_indel = clift_output_width(model) - clift_output_width(model) / 2,
    };
    const clift_input_key key = {peaks ? CLIFT_CACHED_PEAKS : CLIFT_CACHED_VARIANTS,
                                 peaks ? options->peaks : options->variants, source.length,
                                 source.longest_indel};
    clift_cached_input *cached;
    clift_status status;

    if ((status = clift_extra_inputs_choose(&inputs->extra, job, run, err)) ||
        (status = clift_dna_inputs_choose_controls(job, inputs, err)) ||
        (status = clift_input_cache_genome(work->context.inputs, genome, &job->observer,
                                           &inputs->genome, err)) ||
        (status = clift_input_cache_find(work->context.inputs, key, &cached, err)))
        return status;
    if (!cached->samples) {
        source.genome = inputs->genome;
        cached->peaks.centring =
            (clift_centring){run->centre, .as_legacy_tools = options->legacy_layout};
        status = read_file(source, cached, err);
    }
    inputs->samples = cached->samples;
    if (status ||
        (status = clift_dna_inputs_open_controls(inputs, CLIFT_SMOOTHED_COUNTS_SUMMED, err)))
        return status;
    if (peaks)
        samples->peaks = &cached->peaks;
    else
        samples->variants = &cached->variants;
    samples->counts[kind] = inputs->count;
    return clift_extra_inputs_read(&inputs->extra, inputs->samples, options->variants,
                                   &job->observer, err);
}

/* Takes the first row of each variant whose key is in the set. */
static clift_status choose_variants(const clift_work *work, clift_variant_samples *samples,
                                    clift_error *err)
{
    const clift_dna_inputs *inputs = &samples->variant_inputs;
    json_t *left = json_deep_copy(work->context.chosen_variants);
    size_t *count = &samples->counts[CLIFT_SAMPLE_VARIANT];
    kstring_t text = KS_INITIALIZE;

    *count = 0;
    samples->chosen = clift_allocate(&samples->memory, json_object_size(left), sizeof(size_t));
    clift_status status = left && samples->chosen ? CLIFT_OK : clift_out_of_memory(err);
    for (size_t i = 0; !status && i < inputs->count && json_object_size(left); i++) {
        clift_variant variant;
        if ((status = clift_log_progress(&work->job->observer, "finding the strongest variants", i,
                                         inputs->count, err)) ||
            (status = clift_variant_set_fetch(samples->variants, inputs->samples, i, &text,
                                              &variant, err)))
            break;
        char *key = clift_variant_key(&variant, clift_samples_at(inputs->samples, i).name);
        if (!key)
            status = clift_out_of_memory(err);
        else if (json_object_del(left, key) == 0)
            samples->chosen[(*count)++] = i;
        free(key);
    }
    ks_free(&text);
    json_decref(left);
    if (!status && !*count)
        return clift_fail(err, CLIFT_EINVAL,
                          "none of the strongest variants fits this model's window; give "
                          "`explain_top` a larger number");
    return status;
}

/* RandomState(seed).permutation(count) */
static void permute(uint32_t *items, size_t count, uint32_t seed)
{
    clift_mt19937 generator;
    clift_mt19937_seed(&generator, seed);
    for (size_t i = 0; i < count; i++)
        items[i] = i;
    for (size_t i = count - 1; i > 0; i--) {
        const uint32_t j = clift_mt19937_up_to(&generator, i), item = items[j];
        items[j] = items[i];
        items[i] = item;
    }
}

/* RandomState(seed).randint(0, below, count) */
static void draw(uint32_t *items, size_t below, size_t count, uint32_t seed)
{
    clift_mt19937 generator;
    clift_mt19937_seed(&generator, seed);
    for (size_t i = 0; i < count; i++)
        items[i] = clift_mt19937_up_to(&generator, below - 1);
}

/* Draws exactly what variant-scorer does. */
static clift_status draw_null(const clift_variants_options *options, clift_variant_samples *samples,
                              clift_error *err)
{
    const size_t variants = samples->counts[CLIFT_SAMPLE_VARIANT];
    size_t count = options->null_total;

    if ((!count && __builtin_mul_overflow(options->null_each, variants, &count)) ||
        count > UINT32_MAX || (count && variants > UINT32_MAX))
        return clift_fail(err, CLIFT_EINVAL, "a null can have at most %" PRIu32 " samples",
                          UINT32_MAX);
    if ((samples->counts[CLIFT_SAMPLE_NULL] = count) == 0)
        return CLIFT_OK;
    samples->null_variants =
        clift_allocate(&samples->memory, CLIFT_MAX(count, variants), sizeof(uint32_t));
    samples->null_seeds = clift_allocate(&samples->memory, count, sizeof(uint32_t));
    if (samples->memory.failed)
        return clift_out_of_memory(err);
    if (count < variants)
        permute(samples->null_variants, variants, options->seed);
    else
        draw(samples->null_variants, variants, count, options->seed);
    permute(samples->null_seeds, count, options->seed);
    return CLIFT_OK;
}

clift_status clift_variant_samples_open(const clift_work *work, clift_variant_samples *samples,
                                        clift_error *err)
{
    const clift_run_options *run = work->overrides;

    if (run->centre && !run->variants->peaks)
        return clift_fail(err, CLIFT_EINVAL, "`centre` is that of peaks, so it needs `peaks`");
    clift_status status = open_samples(work, CLIFT_SAMPLE_VARIANT, samples, err);
    if (!status && run->variants->peaks)
        status = open_samples(work, CLIFT_SAMPLE_PEAK, samples, err);
    if (!status && work->context.chosen_variants)
        status = choose_variants(work, samples, err);
    return status ? status : draw_null(run->variants, samples, err);
}

void clift_variant_samples_release(clift_variant_samples *samples)
{
    clift_allocations_release(&samples->memory);
    clift_dna_inputs_release(&samples->peak_inputs);
    clift_dna_inputs_release(&samples->variant_inputs);
}

/* The scratch holds a flank, its shuffle and the shuffle's own scratch, each up to two windows. */
void clift_variant_sample_allocate(clift_variant_sample *sample, size_t length,
                                   clift_allocations *memory)
{
    sample->scratch = clift_allocate(memory, 3 * 2, length);
    sample->windows[0] = clift_allocate(memory, 1, length);
    sample->windows[1] = clift_allocate(memory, 1, length);
}

static const uint8_t *shuffle_flank(uint8_t *flank, size_t count, uint32_t seed)
{
    uint8_t *shuffled = flank + count;
    clift_mt19937 generator;
    clift_mt19937_seed(&generator, seed);
    clift_shuffle_as_text(flank, count, &generator, shuffled, shuffled + count);
    return shuffled;
}

static clift_status load_variant(const clift_variant_samples *samples, clift_variant_sample *sample,
                                 clift_error *err)
{
    const clift_dna_inputs *inputs = sample->inputs;
    const clift_variant *variant = &sample->variant;
    const size_t length = inputs->model->info.sequence_length;
    const uint8_t *flank = sample->scratch;
    clift_status status;

    if ((status = clift_variant_set_fetch(samples->variants, inputs->samples, sample->index,
                                          &sample->text, &sample->variant, err)))
        return status;
    const size_t count = clift_flank_length(variant, length);
    if ((status = clift_genome_fetch(inputs->genome, variant->contig,
                                     variant->position - (int64_t)(length / 2), count,
                                     sample->scratch, err)))
        return status;
    if (sample->kind == CLIFT_SAMPLE_NULL)
        flank = shuffle_flank(sample->scratch, count, sample->seed);
    for (int allele = 0; allele < CLIFT_ALLELES; allele++)
        clift_cut_window(variant, allele, flank, length, sample->windows[allele]);
    return CLIFT_OK;
}

clift_status clift_variant_sample_load(const clift_variant_samples *samples, size_t number,
                                       clift_variant_sample *sample, clift_error *err)
{
    for (sample->kind = CLIFT_SAMPLE_VARIANT; number >= samples->counts[sample->kind];
         sample->kind++)
        number -= samples->counts[sample->kind];
    sample->index = clift_variant_index(samples, number);
    if (sample->kind == CLIFT_SAMPLE_PEAK) {
        sample->inputs = &samples->peak_inputs;
        return clift_samples_fetch(sample->inputs->samples, number, sample->windows[0], err);
    }
    if (sample->kind == CLIFT_SAMPLE_NULL) {
        sample->index = samples->null_variants[number];
        sample->seed = samples->null_seeds[number];
    }
    sample->inputs = &samples->variant_inputs;
    return load_variant(samples, sample, err);
}

clift_status clift_refuse_variant_sample(const clift_variant_sample *sample, const char *reason,
                                         clift_error *err)
{
    return clift_fail(err, CLIFT_EINVAL, "the %s on line %" PRId64 ": %s",
                      sample->kind == CLIFT_SAMPLE_PEAK ? "peak" : "variant",
                      clift_samples_at(sample->inputs->samples, sample->index).line, reason);
}
