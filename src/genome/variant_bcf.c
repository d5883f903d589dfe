/* BCF, through htslib. */
#include <htslib/hfile.h>
#include <htslib/vcf.h>
#include <inttypes.h>

#include "base/error.h"
#include "base/lines.h"
#include "base/paths.h"
#include "genome/variant_file.h"

static clift_status fail_damaged(clift_error *err)
{
    return clift_fail(err, CLIFT_EFORMAT, "the BCF is truncated or damaged; copy the file again");
}

/* Leaves *out null for any other format. */
static clift_status open_bcf(const char *path, htsFile **out, clift_error *err)
{
    htsFormat format;
    hFILE *file;

    *out = NULL;
    if (clift_path_probe("%s", path) != CLIFT_PATH_FILE) /* peeking would consume a pipe's text */
        return CLIFT_OK;
    const clift_status status = clift_hfile_open(path, &file, err);
    if (status)
        return status;
    const bool is_bcf = !hts_detect_format(file, &format) && format.format == bcf;
    if (!is_bcf || !(*out = hts_hopen(file, "variants", "r")))
        hclose_abruptly(file);
    return is_bcf && !*out ? fail_damaged(err) : CLIFT_OK;
}

/* The record's text is its first five columns as VCF has them. */
static clift_status describe(const bcf_hdr_t *header, bcf1_t *variant, kstring_t *text,
                             clift_variant_record *record, clift_error *err)
{
    if (variant->errcode || bcf_unpack(variant, BCF_UN_STR) || variant->n_allele < 1 ||
        !(record->contig = bcf_seqname(header, variant)))
        return fail_damaged(err);
    char *const *alleles = variant->d.allele;
    bool fits = ksprintf(ks_clear(text), "%s\t%" PRId64 "\t%s\t%s\t", record->contig,
                         variant->pos + 1, variant->d.id, alleles[0]) >= 0;
    const size_t alternatives = text->l;
    fits = fits && kputs(variant->n_allele > 1 ? alleles[1] : ".", text) >= 0;
    for (int i = 2; i < variant->n_allele; i++)
        fits = fits && ksprintf(text, ",%s", alleles[i]) >= 0;
    if (!fits)
        return clift_out_of_memory(err);
    record->text = text->s;
    record->position = variant->pos;
    record->alleles[0] = alleles[0];
    record->alleles[1] = text->s + alternatives;
    record->id = variant->d.id;
    return CLIFT_OK;
}

static clift_status read_records(htsFile *file, const bcf_hdr_t *header,
                                 clift_variant_visitor *visit, void *context, clift_error *err)
{
    bcf1_t *variant = bcf_init();
    kstring_t text = KS_INITIALIZE;
    clift_variant_record record = {.end = ""};
    clift_status status = variant ? CLIFT_OK : clift_out_of_memory(err);

    for (int outcome; !status && (outcome = bcf_read(file, header, variant)) != -1;) {
        record.line++;
        status = outcome ? fail_damaged(err) : describe(header, variant, &text, &record, err);
        if (status || (status = visit(&record, context, err)))
            clift_error_prefix(err, "record %" PRId64, record.line);
    }
    ks_free(&text);
    bcf_destroy(variant);
    return status;
}

clift_status clift_variant_bcf_read(const char *path, bool *is_bcf, clift_variant_visitor *visit,
                                    void *context, clift_error *err)
{
    htsFile *file;
    clift_status status = open_bcf(path, &file, err);

    if (!(*is_bcf = file != NULL))
        return status;
    bcf_hdr_t *header = hts_check_EOF(file) > 0 ? bcf_hdr_read(file) : NULL;
    status = header ? read_records(file, header, visit, context, err) : fail_damaged(err);
    bcf_hdr_destroy(header);
    hts_close(file);
    return status;
}
