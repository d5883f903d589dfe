#include "jobs/variants/samples.h"

#include <inttypes.h>

#include "base/cores.h"
#include "genome/bases.h"
#include "genome/mt19937.h"
#include "genome/shuffle.h"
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

static clift_status open_samples(const clift_job *job, const clift_run_options *run,
                                 clift_variant_sample_kind kind, clift_variant_samples *samples,
                                 clift_error *err)
{
    const clift_variants_options *options = run->variants;
    const clift_model_info *model = &job->model->info;
    const bool peaks = kind == CLIFT_SAMPLE_PEAK;
    const char *genome = peaks ? options->peak_genome : job->genome;
    const char *sizes =
        peaks && options->peak_chrom_sizes ? options->peak_chrom_sizes : options->chrom_sizes;
    clift_dna_inputs *inputs = peaks ? &samples->peak_inputs : &samples->variant_inputs;
    clift_variant_source source = {
        .options = options,
        .observer = &job->observer,
        .columns = run->columns,
        .edge = job->edge,
        .threads = clift_thread_count(job->device->threads),
        .length = model->sequence_length,
        .longest_indel = clift_output_width(model) - clift_output_width(model) / 2,
    };
    clift_status status;

    if ((status = clift_extra_inputs_choose(&inputs->extra, job, run, err)) ||
        (status = clift_dna_inputs_choose_controls(job, inputs, err)) ||
        (genome && (status = clift_genome_open(genome, &job->observer, &inputs->genome, err))))
        return status;
    source.genome = genome ? inputs->genome : samples->variant_inputs.genome;
    if (sizes) {
        bool *listed = clift_allocate(&samples->memory, clift_genome_contig_count(source.genome),
                                      sizeof *listed);
        status = listed ? read_listed(sizes, source.genome, listed, err) : clift_out_of_memory(err);
        source.listed = listed;
    }
    if (status ||
        (status =
             peaks ? clift_variant_peaks_read(source, &samples->peaks, &inputs->samples, err)
                   : clift_variant_set_read(source, &samples->variants, &inputs->samples, err)) ||
        (status = clift_dna_inputs_open_controls(inputs, CLIFT_SMOOTHED_COUNTS_SUMMED, err)))
        return status;
    samples->counts[kind] = inputs->count;
    return clift_extra_inputs_read(&inputs->extra, inputs->samples, options->variants,
                                   &job->observer, err);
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

clift_status clift_variant_samples_open(const clift_job *job, const clift_run_options *run,
                                        clift_variant_samples *samples, clift_error *err)
{
    if (run->centre && !run->variants->peaks)
        return clift_fail(err, CLIFT_EINVAL, "`centre` is that of peaks, so it needs `peaks`");
    samples->peaks.centring =
        (clift_centring){run->centre, .as_legacy_tools = run->variants->legacy_layout};
    clift_status status = open_samples(job, run, CLIFT_SAMPLE_VARIANT, samples, err);
    if (!status && run->variants->peaks)
        status = open_samples(job, run, CLIFT_SAMPLE_PEAK, samples, err);
    return status ? status : draw_null(run->variants, samples, err);
}

void clift_variant_samples_release(clift_variant_samples *samples)
{
    clift_allocations_release(&samples->memory);
    clift_variant_peaks_release(&samples->peaks);
    clift_variant_set_release(&samples->variants);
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

    if ((status = clift_variant_set_fetch(&samples->variants, inputs->samples, sample->index,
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
    sample->index = number;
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
